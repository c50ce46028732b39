#include "formats/json/design_json.h"

#include <math.h>

#include "formats/json/model_json.h"

/* Far more than any budget pays for. The levels take time in proportion. */
#define MAX_HORIZON 10000000

static const struct json_field design_fields[] = {
	JSON_FIELD("alpha", struct comparison, alpha),
	JSON_FIELD("long_turns", struct comparison, schedule_state.has_long_turns),
	JSON_FIELD("measures_checks", struct comparison, schedule_state.measures_checks),
	JSON_OPTIONAL("queued", struct comparison, schedule_state.is_queued),
	JSON_OPTIONAL("reclaimed_frames", struct comparison, schedule_state.reclaimed_frames),
	JSON_FIELD("by_frames", struct comparison, schedule_state.by_frames),
	JSON_FIELD("play_share", struct comparison, schedule_state.play_share),
	JSON_OPTIONAL("fitted_slices", struct comparison, schedule_state.fitted_slices),
	JSON_OPTIONAL("cap_refuted", struct comparison, cap.is_refuted),
	{0},
};

static const struct json_field stage_fields[] = {
	JSON_FIELD("earlier_pairs", struct design_stage, earlier_pairs),
	JSON_REQUIRED("horizon", struct design_stage, horizon),
	JSON_REQUIRED("last_look", struct design_stage, last_look),
	JSON_FIELD("fixed", struct design_stage, is_fixed),
	JSON_FIELD("ended", struct design_stage, has_ended),
	JSON_OPTIONAL("dropped", struct design_stage, is_dropped),
	{0},
};

static const struct json_field sum_fields[] = {
	JSON_REQUIRED("pairs", struct running_sum, count),
	JSON_REQUIRED("sum", struct running_sum, sum),
	JSON_REQUIRED("squares", struct running_sum, squares),
	{0},
};

static const char *const check_keys[CHECK_COUNT] = {
	[CHECK_DISCARDED] = "discarded", [CHECK_LONG_TURN] = "long_turn", [CHECK_STRETCH] = "stretch"};

void json_put_design(json_t *document, const struct comparison *comparison)
{
	if (comparison->design.stage_count == 0)
		return;
	json_t *design = json_put_fields(json_object(), design_fields, comparison);
	for (size_t i = 0; i < comparison->design.stage_count; i++)
		json_put_fields(json_append_object(design, "stages"), stage_fields,
		                &comparison->design.stages[i]);
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		const struct turn_checks *checks = &comparison->arms[arm].checks;
		json_t *object = json_append_object(design, "checks");
		json_put(object, "arm", json_text(comparison->arms[arm].name));
		json_put(object, "change", json_put_fields(json_object(), sum_fields, &checks->change));
		for (size_t i = 0; i < CHECK_COUNT; i++)
			json_put(object, check_keys[i],
			         json_put_fields(json_object(), sum_fields, &checks->departures[i]));
	}
	json_put(document, "design", design);
}

static bool get_stage(const json_t *object, void *into, struct error *error)
{
	struct design *design = into;
	if (design->stage_count == DESIGN_MAX_STAGES)
		return error_set(error, ERROR_INPUT, "the limit is %d stages", DESIGN_MAX_STAGES);
	struct design_stage *stage = &design->stages[design->stage_count++];
	if (!json_get_fields(object, stage_fields, stage, error))
		return false;
	if (stage->last_look <= stage->earlier_pairs || stage->last_look > MAX_HORIZON ||
	    stage->horizon > MAX_HORIZON)
		return error_set(error, ERROR_INPUT,
		                 "\"last_look\" should be above \"earlier_pairs\", and at most %d",
		                 MAX_HORIZON);
	return true;
}

static bool get_checks(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	size_t arm = 0;
	if (!json_get_arm(object, "arm", comparison, &arm, error))
		return false;
	struct turn_checks *checks = &comparison->arms[arm].checks;
	for (size_t i = 0; i < CHECK_COUNT; i++) {
		if (!json_get_nested(object, check_keys[i], sum_fields, &checks->departures[i], error))
			return false;
	}
	return json_get_nested(object, "change", sum_fields, &checks->change, error);
}

bool json_get_design(const json_t *document, struct comparison *comparison, struct error *error)
{
	json_t *design = NULL;
	if (!json_get_member(document, "design", JSON_OBJECT, &design, error))
		return false;
	if (!design)
		return true;
	if (!json_get_fields(design, design_fields, comparison, error))
		return false;
	const struct schedule_state *state = &comparison->schedule_state;
	if (!(comparison->alpha > 0 && comparison->alpha < 1))
		return error_set(error, ERROR_INPUT, "\"alpha\" should lie between 0 and 1");
	if (!(state->play_share >= 0 && state->play_share <= 1) || state->fitted_slices >= PLAY_SLICES)
		return error_set(error, ERROR_INPUT,
		                 "\"play_share\" and \"fitted_slices\" should be parts of the play");
	if (state->reclaimed_frames > 0 && state->reclaimed_frames >= comparison->turn_frames)
		return error_set(error, ERROR_INPUT, "\"reclaimed_frames\" should be below \"turn_frames\"");
	if (!json_get_each(design, "stages", get_stage, &comparison->design, error))
		return false;
	return json_get_each(design, "checks", get_checks, comparison, error);
}
