#include "formats/json/diagnosis_json.h"

#include <math.h>

#include "base/memory.h"
#include "formats/json/model_json.h"
#include "formats/json/rankings_json.h"

static const struct json_field diagnosis_fields[] = {
	JSON_NAME("bound", struct diagnosis, bound, bound_names),
	JSON_FIELD("summary", struct diagnosis, summary),
	JSON_FIELD("most_gain", struct diagnosis, most_gain),
	JSON_FIELD("advice", struct diagnosis, advice),
	JSON_FIELD("next_command", struct diagnosis, next_command),
	JSON_FIELD("command", struct diagnosis, command),
	JSON_FIELD("renderer", struct diagnosis, renderer),
	JSON_FIELD("software_renderer", struct diagnosis, is_software),
	JSON_FIELD("frame_ns", struct diagnosis, frame_ns),
	JSON_OPTIONAL("gpu_share", struct diagnosis, hidden_share),
	JSON_OPTIONAL("delay_ns", struct diagnosis, delay_ns),
	JSON_FIELD("pairs", struct diagnosis, pairs),
	JSON_NAME("schedule", struct diagnosis, schedule, schedule_names),
	JSON_FIELD("elapsed_ns", struct diagnosis, elapsed_ns),
	{0},
};

static const struct json_field trial_fields[] = {
	JSON_FIELD("mean_ns", struct trial_result, mean_ns),
	JSON_FIELD("change", struct trial_result, change),
	{0},
};

static const struct json_field suspect_fields[] = {
	JSON_REQUIRED("name", struct suspect, name),
	JSON_FIELD("gpu_per_frame_ns", struct suspect, gpu_ns),
	JSON_FIELD("most_gain", struct suspect, gain),
	{0},
};

json_t *diagnosis_to_json(const struct diagnosis *diagnosis)
{
	json_t *document = json_put_fields(json_measured_result(result_kinds[RESULT_DIAGNOSIS].name),
	                                   diagnosis_fields, diagnosis);
	json_t *shares = json_object();
	json_put_findings(document, &diagnosis->findings);
	for (size_t i = 0; i < BOUND_PART_COUNT; i++)
		json_put(shares, bound_names[i], json_figure(diagnosis->shares[i]));
	json_put(document, "shares", shares);
	json_put(document, "evidence", json_array());
	for (size_t i = 1; i < TRIAL_COUNT; i++) {
		const struct trial_result *trial = &diagnosis->trials[i];
		if (isnan(trial->change))
			continue;
		json_t *item = json_append_object(document, "evidence");
		json_put(item, "experiment", json_text(trial_names[i]));
		json_put(json_put_fields(item, trial_fields, trial), "interval",
		         json_interval(trial->low, trial->high));
	}
	for (size_t i = 0; i < diagnosis->suspect_count; i++) {
		const struct suspect *suspect = &diagnosis->suspects[i];
		json_t *item = json_append_object(document, suspect->is_shader ? "shaders" : "passes");
		json_put(json_put_fields(item, suspect_fields, suspect), "interval",
		         json_interval(suspect->low, suspect->high));
	}
	json_put_metrics(document, &diagnosis->metrics);
	json_put_rankings(document, &diagnosis->rankings);
	return document;
}

static bool get_trial(const json_t *object, void *into, struct error *error)
{
	struct diagnosis *diagnosis = into;
	for (size_t i = 0; i < TRIAL_COUNT; i++) {
		struct trial_result *trial = &diagnosis->trials[i];
		if (string_equal(json_string_value(json_object_get(object, "experiment")), trial_names[i])) {
			if (!json_get_fields(object, trial_fields, trial, error))
				return false;
			return json_get_interval(object, "interval", &trial->low, &trial->high, error);
		}
	}
	return true;
}

static bool get_pass(const json_t *object, void *into, struct error *error)
{
	struct diagnosis *diagnosis = into;
	struct suspect *suspect = ARRAY_APPEND(diagnosis->suspects, diagnosis->suspect_count);
	if (!json_get_fields(object, suspect_fields, suspect, error))
		return false;
	return json_get_interval(object, "interval", &suspect->low, &suspect->high, error);
}

static bool get_shader(const json_t *object, void *into, struct error *error)
{
	struct diagnosis *diagnosis = into;
	bool is_read = get_pass(object, into, error);
	diagnosis->suspects[diagnosis->suspect_count - 1].is_shader = true;
	return is_read;
}

bool diagnosis_from_json(const json_t *document, struct diagnosis *diagnosis, struct error *error)
{
	*diagnosis = diagnosis_empty();
	for (size_t i = 0; i < BOUND_PART_COUNT; i++) {
		const json_t *share = json_object_get(json_object_get(document, "shares"), bound_names[i]);
		diagnosis->shares[i] = json_is_number(share) ? json_number_value(share) : NAN;
	}
	if (!json_object_get(document, "bound"))
		return error_set(error, ERROR_INPUT, "a diagnosis needs \"bound\"");
	if (!json_get_fields(document, diagnosis_fields, diagnosis, error))
		return false;
	if (!json_get_findings(document, &diagnosis->findings, error))
		return false;
	if (!json_get_metrics(document, &diagnosis->metrics, error))
		return false;
	if (!json_get_rankings(document, &diagnosis->rankings, error))
		return false;
	if (!json_get_each(document, "passes", get_pass, diagnosis, error))
		return false;
	if (!json_get_each(document, "shaders", get_shader, diagnosis, error))
		return false;
	return json_get_each(document, "evidence", get_trial, diagnosis, error);
}
