#include "formats/json/comparison_json.h"

#include <math.h>

#include "base/memory.h"
#include "formats/json/design_json.h"
#include "formats/json/gpu_changes_json.h"
#include "formats/json/model_json.h"
#include "formats/json/rankings_json.h"
#include "formats/json/same_work_json.h"
#include "formats/json/segments_json.h"
#include "formats/json/sweep_json.h"

static const struct json_field comparison_fields[] = {
	JSON_FIELD("name", struct comparison, name),
	JSON_FIELD("started", struct comparison, started),
	JSON_FIELD("directory", struct comparison, directory),
	JSON_NAME("schedule", struct comparison, schedule, schedule_names),
	JSON_FIELD("metric", struct comparison, metric),
	JSON_FIELD("threshold", struct comparison, threshold),
	JSON_NAME("stop", struct comparison, stop, stop_names),
	JSON_FIELD("elapsed_ns", struct comparison, elapsed_ns),
	JSON_FIELD("pairs_elapsed_ns", struct comparison, pairs_elapsed_ns),
	JSON_FIELD("first_pair", struct comparison, first_pair),
	JSON_FIELD("last_pair", struct comparison, last_pair),
	JSON_OPTIONAL("turn_frames", struct comparison, turn_frames),
	JSON_OPTIONAL("settling_frames", struct comparison, settling_frames),
	JSON_OPTIONAL("pin_clock_hz", struct comparison, pin_hz),
	JSON_OPTIONAL("last_paired_frame", struct comparison, last_paired_frame),
	JSON_FIELD("seed", struct comparison, seed),
	{0},
};

static const struct json_field arm_fields[] = {
	JSON_FIELD("name", struct arm, name),
	JSON_FIELD("command", struct arm, command),
	JSON_FIELD("prepare", struct arm, prepare),
	JSON_FIELD("cleanup", struct arm, cleanup),
	JSON_FIELD("renderer", struct arm, renderer),
	JSON_OPTIONAL("width", struct arm, width),
	JSON_OPTIONAL("height", struct arm, height),
	JSON_FIELD("build_id", struct arm, build_id),
	JSON_OPTIONAL("misses_cap", struct arm, misses_cap),
	{0},
};

static const struct json_field coverage_fields[] = {
	JSON_FIELD("play_ns", struct coverage, play_ns),
	JSON_OPTIONAL("load_ns", struct coverage, load_ns),
	JSON_FIELD("whole_program", struct coverage, is_whole),
	JSON_OPTIONAL("shortened_ns", struct coverage, shortened_ns),
	{0},
};

static const struct json_field cap_fields[] = {
	JSON_NAME("remedy", struct cap_decision, remedy, cap_remedy_names),
	JSON_FIELD("hz", struct cap_decision, hz),
	JSON_FIELD("vsync_lifted", struct cap_decision, disable_vsync),
	JSON_OPTIONAL("delay_ns", struct cap_decision, delay_ns),
	JSON_OPTIONAL("gpu_unseen", struct cap_decision, is_gpu_unseen),
	{0},
};

static const struct json_field run_fields[] = {
	JSON_FIELD("pair", struct arm_run, pair),
	JSON_FIELD("order", struct arm_run, order),
	JSON_FIELD("folder", struct arm_run, folder),
	JSON_OPTIONAL("abandoned", struct arm_run, abandoned),
	{0},
};

static const struct json_field effect_fields[] = {
	JSON_REQUIRED("metric", struct effect, metric),
	JSON_NAME("verdict", struct effect, verdict, verdict_names),
	JSON_FIELD("change", struct effect, change),
	JSON_FIELD("confidence", struct effect, confidence),
	JSON_FIELD("pairs", struct effect, pairs),
	JSON_FIELD("dropped_pairs", struct effect, dropped_pairs),
	JSON_FIELD("baseline_mean", struct effect, baseline_mean),
	JSON_FIELD("baseline_stddev", struct effect, baseline_deviation),
	JSON_FIELD("mean", struct effect, mean),
	JSON_FIELD("stddev", struct effect, deviation),
	JSON_OPTIONAL("difference", struct effect, difference),
	JSON_OPTIONAL("detectable_change", struct effect, detectable_change),
	JSON_OPTIONAL("pairs_needed", struct effect, pairs_needed),
	JSON_OPTIONAL("time_needed_ns", struct effect, time_needed_ns),
	{0},
};

static const struct json_field range_fields[] = {
	JSON_FIELD("first_frame", struct frame_range, first),
	JSON_FIELD("last_frame", struct frame_range, last),
	{0},
};

static json_t *arm_run_to_json(const struct arm_run *run, const char *metric)
{
	json_t *object = json_put_fields(json_object(), run_fields, run);
	json_put(object, "value", json_figure(metrics_value(&run->metrics, metric)));
	if (run->screenshots.count > 0)
		json_put_strings(object, "screenshots", &run->screenshots);
	json_put_findings(object, &run->findings);
	json_put_metrics(object, &run->metrics);
	return object;
}

static json_t *arm_to_json(const struct comparison *comparison, const struct arm *arm)
{
	json_t *object = json_put_fields(json_object(), arm_fields, arm);
	json_t *runs = json_array();
	json_put_experiments(object, &arm->experiments);
	if (arm->files.count > 0)
		json_put_strings(object, "files", &arm->files);
	json_put_revision(object, &arm->source);
	json_put_authority(object, arm->authority);
	json_put_segments(object, &arm->segments);
	for (size_t i = 0; i < arm->run_count; i++) {
		json_t *run = arm_run_to_json(&arm->runs[i], comparison->metric);
		if (arm->runs[i].pair == 0)
			json_put(object, "warmup", run);
		else
			json_array_append_new(runs, run);
	}
	json_put(object, "runs", runs);
	return object;
}

json_t *effect_to_json(const struct comparison *comparison, const struct effect *effect)
{
	json_t *object = json_object();
	json_put(object, "arm", json_text(comparison->arms[effect->arm].name));
	json_put_fields(object, effect_fields, effect);
	json_put(object, "interval", json_interval(effect->low, effect->high));
	if (isfinite(effect->difference))
		json_put(object, "difference_interval",
		         json_interval(effect->difference_low, effect->difference_high));
	return object;
}

static json_t *scopes_to_json(const struct comparison *comparison)
{
	json_t *scopes = json_array();
	for (size_t i = 0; i < comparison->scope_count; i++) {
		json_t *object = effect_to_json(comparison, &comparison->scopes[i]);
		AUTO_FREE char *name = scope_name_of(comparison->scopes[i].metric);
		json_put(object, "name", json_text(name));
		json_array_append_new(scopes, object);
	}
	return scopes;
}

static json_t *ranges_to_json(const struct comparison *comparison)
{
	json_t *ranges = json_array();
	for (size_t i = 0; i < comparison->range_count; i++) {
		const struct frame_range *range = &comparison->ranges[i];
		json_array_append_new(ranges, json_put_fields(effect_to_json(comparison, &range->effect),
		                                              range_fields, range));
	}
	return ranges;
}

/* The first arm's, and with each scene its own verdicts. */
static void put_segments(json_t *document, const struct comparison *comparison)
{
	const struct segments *segments = &comparison->arms[0].segments;
	json_put_segments(document, segments);
	for (size_t number = 1; number <= segments_count_measured(segments); number++) {
		size_t index = (size_t)(segments_measured_scene(segments, number) - segments->items);
		json_t *verdicts = json_array();
		for (size_t arm = 1; arm < comparison->arm_count; arm++) {
			const struct effect *effect = comparison_scene_effect(comparison, arm, number);
			if (effect)
				json_array_append_new(verdicts, effect_to_json(comparison, effect));
		}
		json_put(json_array_get(json_object_get(document, "segments"), index), "comparisons",
		         verdicts);
	}
}

json_t *comparison_to_json(const struct comparison *comparison)
{
	json_t *document = json_put_fields(json_measured_result(result_kinds[RESULT_COMPARISON].name),
	                                   comparison_fields, comparison);
	json_t *effects = json_array();
	json_t *arms = json_array();
	for (size_t i = 0; i < comparison->effect_count; i++)
		json_array_append_new(effects, effect_to_json(comparison, &comparison->effects[i]));
	for (size_t i = 0; i < comparison->arm_count; i++)
		json_array_append_new(arms, arm_to_json(comparison, &comparison->arms[i]));
	json_put_findings(document, &comparison->findings);
	json_put_authority(document, comparison_authority(comparison));
	json_put(document, "comparisons", effects);
	json_put(document, "scopes", scopes_to_json(comparison));
	if (comparison->pin_hz > 0)
		json_put(document, "frame_ranges", ranges_to_json(comparison));
	json_put_sweep(document, comparison);
	json_put_same_work(document, comparison);
	json_put_gpu_changes(document, comparison);
	put_segments(document, comparison);
	if (comparison->coverage.play_ns)
		json_put(document, "coverage",
		         json_put_fields(json_object(), coverage_fields, &comparison->coverage));
	if (comparison->cap.remedy != CAP_REMEDY_NONE)
		json_put(document, "cap", json_put_fields(json_object(), cap_fields, &comparison->cap));
	json_put_length(document, &comparison->length);
	json_put_design(document, comparison);
	json_put_host(document, &comparison->host);
	json_put(document, "arms", arms);
	return document;
}

static bool get_run(const json_t *object, void *into, struct error *error)
{
	struct arm *arm = into;
	struct arm_run *run = ARRAY_APPEND(arm->runs, arm->run_count);
	if (!json_get_fields(object, run_fields, run, error))
		return false;
	if (!json_get_strings(object, "screenshots", &run->screenshots, error))
		return false;
	if (!json_get_findings(object, &run->findings, error))
		return false;
	if (!json_get_metrics(object, &run->metrics, error))
		return false;
	if (arm->run_count > 1 && run->pair <= run[-1].pair)
		return error_set(error, ERROR_INPUT, "pairs should rise");
	return true;
}

static bool get_arm(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	json_t *warmup = NULL;
	if (comparison->arm_count == COMPARISON_MAX_ARMS)
		return error_set(error, ERROR_INPUT, "the limit is %d arms", COMPARISON_MAX_ARMS);
	struct arm *arm = ARRAY_APPEND(comparison->arms, comparison->arm_count);
	arm->experiments = json_get_experiments(object);
	if (!json_get_fields(object, arm_fields, arm, error))
		return false;
	if (!json_get_strings(object, "files", &arm->files, error))
		return false;
	if (!arm->name || !arm->command)
		return error_set(error, ERROR_INPUT, "an arm needs \"name\" and \"command\"");
	if (!json_get_revision(object, &arm->source, error))
		return false;
	if (!json_get_authority(object, &arm->authority, error))
		return false;
	if (!json_get_segments(object, &arm->segments, error))
		return false;
	if (!json_get_member(object, "warmup", JSON_OBJECT, &warmup, error))
		return false;
	if (warmup && !get_run(warmup, arm, error))
		return error_add_context(error, "warmup");
	return json_get_each(object, "runs", get_run, arm, error);
}

bool effect_from_json(const json_t *object, const struct comparison *comparison, struct effect *effect,
                      struct error *error)
{
	for (size_t i = 1; i < comparison->arm_count; i++) {
		if (string_equal(comparison->arms[i].name, json_string_value(json_object_get(object, "arm"))))
			effect->arm = i;
	}
	if (effect->arm == 0)
		return error_set(error, ERROR_INPUT, "\"arm\" should name an arm after the first");
	if (!json_get_fields(object, effect_fields, effect, error))
		return false;
	if (!json_get_interval(object, "interval", &effect->low, &effect->high, error))
		return false;
	return json_get_interval(object, "difference_interval", &effect->difference_low,
	                         &effect->difference_high, error);
}

static bool get_effect(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	return effect_from_json(object, comparison,
	                        ARRAY_APPEND(comparison->effects, comparison->effect_count), error);
}

static bool get_scope(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	return effect_from_json(object, comparison, ARRAY_APPEND(comparison->scopes, comparison->scope_count),
	                        error);
}

static bool get_range(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	struct frame_range *range = ARRAY_APPEND(comparison->ranges, comparison->range_count);
	if (!effect_from_json(object, comparison, &range->effect, error))
		return false;
	return json_get_fields(object, range_fields, range, error);
}

bool comparison_from_json(const json_t *document, struct comparison *comparison, struct error *error)
{
	*comparison = (struct comparison){0};
	if (!json_get_fields(document, comparison_fields, comparison, error))
		return false;
	if (!json_get_findings(document, &comparison->findings, error))
		return false;
	if (!json_get_length(document, &comparison->length, error))
		return false;
	if (!json_get_host(document, &comparison->host, error))
		return false;
	if (!json_get_nested(document, "coverage", coverage_fields, &comparison->coverage, error))
		return false;
	if (!json_get_nested(document, "cap", cap_fields, &comparison->cap, error))
		return false;
	if (!json_get_each(document, "arms", get_arm, comparison, error))
		return false;
	if (comparison->arm_count < 2 || !comparison->metric)
		return error_set(error, ERROR_INPUT, "a comparison needs \"metric\" and two \"arms\"");
	if (!json_get_each(document, "comparisons", get_effect, comparison, error))
		return false;
	if (!json_get_each(document, "scopes", get_scope, comparison, error))
		return false;
	if (!json_get_each(document, "frame_ranges", get_range, comparison, error))
		return false;
	if (!json_get_design(document, comparison, error))
		return error_add_context(error, "design");
	if (!json_get_same_work(document, comparison, error))
		return false;
	if (!json_get_gpu_changes(document, comparison, error))
		return false;
	return json_get_sweep(document, comparison, error);
}
