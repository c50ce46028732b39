#include "formats/json/workloads_json.h"

#include <math.h>

#include "base/memory.h"
#include "formats/json/comparison_json.h"
#include "formats/json/model_json.h"

static const struct json_field result_fields[] = {
	JSON_FIELD("name", struct workloads, outline.name),
	JSON_FIELD("started", struct workloads, outline.started),
	JSON_FIELD("directory", struct workloads, outline.directory),
	JSON_REQUIRED("metric", struct workloads, outline.metric),
	JSON_REQUIRED("threshold", struct workloads, outline.threshold),
	JSON_NAME("stop", struct workloads, outline.stop, stop_names),
	JSON_FIELD("elapsed_ns", struct workloads, outline.elapsed_ns),
	JSON_FIELD("seed", struct workloads, outline.seed),
	JSON_FIELD("shard", struct workloads, shard),
	JSON_FIELD("match_count", struct workloads, match_count),
	JSON_FIELD("match_digest", struct workloads, match_digest),
	JSON_FIELD("first_pairs", struct workloads, first_pairs),
	JSON_FIELD("failed_check", struct workloads, failed_check),
	{0},
};

static const struct json_field arm_fields[] = {
	JSON_REQUIRED("name", struct arm, name),
	JSON_REQUIRED("command", struct arm, command),
	JSON_FIELD("renderer", struct arm, renderer),
	{0},
};

static const struct json_field workload_fields[] = {
	JSON_REQUIRED("name", struct workload, name),
	JSON_FIELD("folder", struct workload, folder),
	JSON_NAME("outcome", struct workload, status, workload_status_names),
	JSON_FIELD("reason", struct workload, reason),
	JSON_NAME("images", struct workload, images, workload_images_names),
	JSON_OPTIONAL("crashes", struct workload, crashes),
	JSON_FIELD("failed_check", struct workload, failed_check),
	JSON_FIELD("elapsed_ns", struct workload, elapsed_ns),
	{0},
};

static const struct json_field overall_fields[] = {
	JSON_NAME("verdict", struct overall, effect.verdict, verdict_names),
	JSON_FIELD("change", struct overall, effect.change),
	JSON_FIELD("workload_count", struct overall, workload_count),
	{0},
};

static json_t *workload_to_json(const struct workloads *workloads, const struct workload *workload)
{
	json_t *object = json_put_fields(json_object(), workload_fields, workload);
	json_t *effects = json_array();
	for (size_t i = 0; i < workload->effect_count; i++)
		json_array_append_new(effects, effect_to_json(&workloads->outline, &workload->effects[i]));
	json_put(object, "comparisons", effects);
	json_put_finding_list(object, "findings", &workload->findings);
	return object;
}

static json_t *overall_to_json(const struct workloads *workloads, const struct overall *overall)
{
	json_t *object = json_object();
	json_t *left_out = json_array();
	json_put(object, "arm", json_text(workloads->outline.arms[overall->effect.arm].name));
	json_put_fields(object, overall_fields, overall);
	json_put(object, "interval", json_interval(overall->effect.low, overall->effect.high));
	for (size_t i = 0; i < overall->left_out.count; i++)
		json_array_append_new(left_out, json_text(overall->left_out.items[i]));
	json_put(object, "left_out", left_out);
	return object;
}

/* The second arm's figures stand in the object itself, as most comparisons have no other. */
static void put_overall(json_t *document, const struct workloads *workloads)
{
	if (workloads->overall_count == 0)
		return;
	json_t *object = overall_to_json(workloads, &workloads->overalls[0]);
	json_t *all = json_array();
	for (size_t i = 0; i < workloads->overall_count; i++)
		json_array_append_new(all, overall_to_json(workloads, &workloads->overalls[i]));
	json_put(object, "comparisons", all);
	json_put(document, "overall", object);
}

json_t *workloads_to_json(const struct workloads *workloads)
{
	const struct comparison *outline = &workloads->outline;
	json_t *document = json_measured_result(result_kinds[RESULT_WORKLOADS].name);
	json_t *rows = json_array();
	AUTO_ORDER struct order order = workloads_worst_first(workloads);
	json_put_fields(document, result_fields, workloads);
	json_put_findings(document, &outline->findings);
	put_overall(document, workloads);
	for (size_t i = 0; i < workloads->count; i++)
		json_array_append_new(rows,
		                      workload_to_json(workloads, &workloads->items[order_at(order, i)]));
	json_put(document, "workloads", rows);
	for (size_t i = 0; i < outline->arm_count; i++) {
		json_t *arm =
			json_put_fields(json_append_object(document, "arms"), arm_fields, &outline->arms[i]);
		json_put_authority(arm, outline->arms[i].authority);
	}
	json_put_host(document, &outline->host);
	return document;
}

static bool get_arm(const json_t *object, void *into, struct error *error)
{
	struct comparison *outline = into;
	if (outline->arm_count == COMPARISON_MAX_ARMS)
		return error_set(error, ERROR_INPUT, "the limit is %d arms", COMPARISON_MAX_ARMS);
	struct arm *arm = ARRAY_APPEND(outline->arms, outline->arm_count);
	if (!json_get_fields(object, arm_fields, arm, error))
		return false;
	return json_get_authority(object, &arm->authority, error);
}

static bool get_effect(const json_t *object, void *into, struct error *error)
{
	struct workloads *workloads = into;
	struct workload *workload = &workloads->items[workloads->count - 1];
	struct effect *effect = ARRAY_APPEND(workload->effects, workload->effect_count);
	return effect_from_json(object, &workloads->outline, effect, error);
}

static bool get_workload(const json_t *object, void *into, struct error *error)
{
	struct workloads *workloads = into;
	struct workload *workload = ARRAY_APPEND(workloads->items, workloads->count);
	if (!json_get_fields(object, workload_fields, workload, error))
		return false;
	if (!json_get_finding_list(object, "findings", &workload->findings, error))
		return false;
	return json_get_each(object, "comparisons", get_effect, workloads, error);
}

static bool get_overall(const json_t *object, void *into, struct error *error)
{
	struct workloads *workloads = into;
	struct overall *overall = ARRAY_APPEND(workloads->overalls, workloads->overall_count);
	overall->effect.difference = NAN;
	if (!json_get_arm(object, "arm", &workloads->outline, &overall->effect.arm, error))
		return false;
	if (!json_get_fields(object, overall_fields, overall, error))
		return false;
	if (!json_get_interval(object, "interval", &overall->effect.low, &overall->effect.high, error))
		return false;
	return json_get_strings(object, "left_out", &overall->left_out, error);
}

bool workloads_from_json(const json_t *document, struct workloads *workloads, struct error *error)
{
	struct comparison *outline = &workloads->outline;
	json_t *overall = NULL;
	*workloads = (struct workloads){0};
	if (!json_get_fields(document, result_fields, workloads, error))
		return false;
	if (!json_get_findings(document, &outline->findings, error))
		return false;
	if (!json_get_host(document, &outline->host, error))
		return false;
	if (!json_get_each(document, "arms", get_arm, outline, error))
		return false;
	if (outline->arm_count < 2)
		return error_set(error, ERROR_INPUT, "a comparison of workloads needs two \"arms\"");
	if (!json_get_each(document, "workloads", get_workload, workloads, error))
		return false;
	if (!json_get_member(document, "overall", JSON_OBJECT, &overall, error))
		return false;
	return json_get_each(overall, "comparisons", get_overall, workloads, error);
}
