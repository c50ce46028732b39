#include "formats/json/sweep_json.h"

#include <math.h>

#include "base/memory.h"
#include "formats/json/model_json.h"

static const struct json_field knob_fields[] = {
	JSON_FIELD("name", struct knob, name),
	JSON_NAME("effect", struct knob, effect, effect_names),
	JSON_FIELD("largest_change", struct knob, largest_change),
	JSON_OPTIONAL("by_pixels", struct knob, is_size),
	JSON_FIELD("exponent", struct knob, exponent),
	JSON_FIELD("fixed", struct knob, fixed),
	JSON_FIELD("slope", struct knob, slope),
	JSON_FIELD("linear", struct knob, is_linear),
	{0},
};

static const struct json_field difference_fields[] = {
	JSON_REQUIRED("metric", struct difference, metric),
	JSON_FIELD("baseline", struct difference, baseline),
	JSON_FIELD("value", struct difference, value),
	{0},
};

static void put_row(json_t *document, const struct comparison *comparison, size_t arm)
{
	const struct effect *effect =
		arm > 0 && arm <= comparison->effect_count ? &comparison->effects[arm - 1] : NULL;
	json_t *row = json_append_object(document, "rows");
	json_t *values = json_object();
	struct metrics means = {0};
	json_put(row, "arm", json_text(comparison->arms[arm].name));
	for (size_t i = 0; i < comparison->knobs.count; i++) {
		const struct knob *knob = &comparison->knobs.items[i];
		json_put(values, knob->name,
		         json_text(knob->values.items[knobs_level_at(&comparison->knobs, i, arm)]));
	}
	json_put(row, "knobs", values);
	if (effect) {
		json_put(row, "verdict", json_text(verdict_names[effect->verdict]));
		json_put(row, "change", json_figure(effect->change));
		json_put(row, "interval", json_interval(effect->low, effect->high));
	}
	for (size_t i = 0; i < SWEEP_COLUMN_COUNT + comparison->shown.count + 1; i++) {
		const char *metric = NULL;
		if (i == 0)
			metric = comparison->metric;
		else if (i <= SWEEP_COLUMN_COUNT)
			metric = sweep_columns[i - 1].metric;
		else
			metric = comparison->shown.items[i - 1 - SWEEP_COLUMN_COUNT];
		metrics_set(&means, metric, comparison_mean(comparison, arm, metric));
	}
	json_put_metrics(row, &means);
	metrics_finish(&means);
}

void json_put_sweep(json_t *document, const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->knobs.count; i++) {
		const struct knob *knob = &comparison->knobs.items[i];
		json_t *item = json_put_fields(json_append_object(document, "knobs"), knob_fields, knob);
		json_put_strings(item, "values", &knob->values);
		json_put(item, "exponent_interval", json_interval(knob->exponent_low, knob->exponent_high));
		json_put(item, "slope_interval", json_interval(knob->slope_low, knob->slope_high));
	}
	for (size_t arm = 0; comparison->knobs.count > 0 && arm < comparison->arm_count; arm++)
		put_row(document, comparison, arm);
	if (comparison->shown.count > 0)
		json_put_strings(document, "counters", &comparison->shown);
	for (size_t i = 0; i < comparison->difference_count; i++) {
		const struct difference *difference = &comparison->differences[i];
		json_t *item = json_append_object(document, "explanation");
		json_put(item, "arm", json_text(comparison->arms[difference->arm].name));
		json_put(json_put_fields(item, difference_fields, difference), "difference",
		         json_figure(difference->value - difference->baseline));
	}
}

static bool get_knob(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	struct knob *knob = ARRAY_APPEND(comparison->knobs.items, comparison->knobs.count);
	if (!json_get_fields(object, knob_fields, knob, error))
		return false;
	if (!json_get_strings(object, "values", &knob->values, error))
		return false;
	bool is_described = knob->name && knob->values.count > 0;
	if (!is_described || knobs_point_count(&comparison->knobs) > comparison->arm_count)
		return error_set(error, ERROR_INPUT,
		                 "a knob needs \"name\", and \"values\" that fit the arms");
	if (!json_get_interval(object, "exponent_interval", &knob->exponent_low, &knob->exponent_high, error))
		return false;
	return json_get_interval(object, "slope_interval", &knob->slope_low, &knob->slope_high, error);
}

static bool get_difference(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	struct difference *difference = ARRAY_APPEND(comparison->differences, comparison->difference_count);
	if (!json_get_arm(object, "arm", comparison, &difference->arm, error))
		return false;
	return json_get_fields(object, difference_fields, difference, error);
}

bool json_get_sweep(const json_t *document, struct comparison *comparison, struct error *error)
{
	if (!json_get_each(document, "knobs", get_knob, comparison, error))
		return false;
	if (!json_get_strings(document, "counters", &comparison->shown, error))
		return false;
	return json_get_each(document, "explanation", get_difference, comparison, error);
}
