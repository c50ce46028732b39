#include "formats/json/gate_json.h"

#include <math.h>

#include "base/memory.h"
#include "formats/json/model_json.h"

static const struct json_field estimate_fields[] = {
	JSON_FIELD("change", struct estimate, change),
	JSON_FIELD("pairs", struct estimate, pairs),
	{0},
};

static const struct json_field gate_fields[] = {
	JSON_FIELD("started", struct gate, started),      JSON_REQUIRED("base", struct gate, base),
	JSON_REQUIRED("head", struct gate, head),         JSON_FIELD("calibration", struct gate, calibration),
	JSON_FIELD("enforced", struct gate, is_enforced), {0},
};

static const struct json_field scenario_fields[] = {
	JSON_REQUIRED("id", struct gate_scenario, id),
	JSON_NAME("status", struct gate_scenario, status, scenario_status_names),
	JSON_FIELD("reason", struct gate_scenario, reason),
	{0},
};

static const struct json_field check_fields[] = {
	JSON_REQUIRED("metric", struct gate_check, metric),
	JSON_NAME("outcome", struct gate_check, outcome, gate_outcome_names),
	JSON_FIELD("threshold", struct gate_check, threshold),
	JSON_FIELD("calibrated_bound", struct gate_check, calibrated_bound),
	JSON_FIELD("base", struct gate_check, base),
	JSON_FIELD("head", struct gate_check, head),
	{0},
};

static const struct json_field budget_fields[] = {
	JSON_REQUIRED("metric", struct budget_check, metric),
	JSON_NAME("outcome", struct budget_check, outcome, gate_outcome_names),
	JSON_FIELD("limit", struct budget_check, limit),
	JSON_FIELD("is_minimum", struct budget_check, is_floor),
	JSON_FIELD("head", struct budget_check, head),
	JSON_FIELD("rerun", struct budget_check, rerun),
	{0},
};

static const struct json_field bisection_fields[] = {
	JSON_FIELD("commit", struct bisection, commit),
	JSON_FIELD("subject", struct bisection, subject),
	JSON_REQUIRED("good", struct bisection, good),
	JSON_REQUIRED("bad", struct bisection, bad),
	JSON_REQUIRED("metric", struct bisection, metric),
	JSON_FIELD("command", struct bisection, command),
	JSON_FIELD("commit_count", struct bisection, commit_count),
	JSON_FIELD("finished", struct bisection, is_finished),
	JSON_FIELD("fingerprint", struct bisection, fingerprint),
	{0},
};

static const struct json_field step_fields[] = {
	JSON_REQUIRED("commit", struct bisect_step, commit),
	JSON_FIELD("subject", struct bisect_step, subject),
	JSON_NAME("side", struct bisect_step, side, side_names),
	JSON_FIELD("sure", struct bisect_step, is_sure),
	JSON_FIELD("reason", struct bisect_step, reason),
	{0},
};

/* Returns `object`. */
static json_t *put_estimate(json_t *object, const struct estimate *estimate)
{
	json_put_fields(object, estimate_fields, estimate);
	json_put(object, "interval", json_interval(estimate->low, estimate->high));
	return object;
}

static bool get_estimate(const json_t *object, struct estimate *estimate, struct error *error)
{
	if (!json_get_fields(object, estimate_fields, estimate, error))
		return false;
	return json_get_interval(object, "interval", &estimate->low, &estimate->high, error);
}

static void put_scenario(json_t *object, const struct gate_scenario *scenario)
{
	json_put_findings(object, &scenario->findings);
	json_put_fields(object, scenario_fields, scenario);
	json_put_strings(object, "comparisons", &scenario->comparisons);
	json_put(object, "checks", json_array());
	json_put(object, "budgets", json_array());
	for (size_t i = 0; i < scenario->check_count; i++) {
		const struct gate_check *check = &scenario->checks[i];
		json_t *entry = put_estimate(
			json_put_fields(json_append_object(object, "checks"), check_fields, check),
			&check->first);
		if (check->rerun.pairs > 0)
			json_put(entry, "rerun", put_estimate(json_object(), &check->rerun));
	}
	for (size_t i = 0; i < scenario->budget_count; i++)
		json_put_fields(json_append_object(object, "budgets"), budget_fields, &scenario->budgets[i]);
}

json_t *gate_to_json(const struct gate *gate)
{
	json_t *document =
		json_put_fields(json_measured_result(result_kinds[RESULT_GATE].name), gate_fields, gate);
	json_put(document, "passed",
	         json_boolean(gate_count(gate, SCENARIO_REGRESSED) == 0 &&
	                      findings_status(&gate->findings) != SEVERITY_INVALID));
	json_put_findings(document, &gate->findings);
	json_put_host(document, &gate->host);
	json_put(document, "scenarios", json_array());
	for (size_t i = 0; i < gate->scenario_count; i++)
		put_scenario(json_append_object(document, "scenarios"), &gate->scenarios[i]);
	return document;
}

static bool get_check(const json_t *object, void *into, struct error *error)
{
	struct gate_scenario *scenario = into;
	struct gate_check *check = ARRAY_APPEND(scenario->checks, scenario->check_count);
	if (!json_get_fields(object, check_fields, check, error))
		return false;
	if (!get_estimate(object, &check->first, error))
		return false;
	return get_estimate(json_object_get(object, "rerun"), &check->rerun, error);
}

static bool get_budget(const json_t *object, void *into, struct error *error)
{
	struct gate_scenario *scenario = into;
	struct budget_check *budget = ARRAY_APPEND(scenario->budgets, scenario->budget_count);
	return json_get_fields(object, budget_fields, budget, error);
}

static bool get_scenario(const json_t *object, void *into, struct error *error)
{
	struct gate *gate = into;
	struct gate_scenario *scenario = ARRAY_APPEND(gate->scenarios, gate->scenario_count);
	if (!json_get_fields(object, scenario_fields, scenario, error))
		return false;
	if (!json_get_findings(object, &scenario->findings, error))
		return false;
	if (!json_get_strings(object, "comparisons", &scenario->comparisons, error))
		return false;
	if (!json_get_each(object, "checks", get_check, scenario, error))
		return false;
	return json_get_each(object, "budgets", get_budget, scenario, error);
}

bool gate_from_json(const json_t *document, struct gate *gate, struct error *error)
{
	if (!json_get_fields(document, gate_fields, gate, error))
		return false;
	if (!json_get_findings(document, &gate->findings, error))
		return false;
	if (!json_get_host(document, &gate->host, error))
		return false;
	return json_get_each(document, "scenarios", get_scenario, gate, error);
}

json_t *bisection_to_json(const struct bisection *bisection)
{
	json_t *document = json_measured_result(result_kinds[RESULT_BISECTION].name);
	json_put(document, "commit", json_null());
	put_estimate(json_put_fields(document, bisection_fields, bisection), &bisection->own);
	json_put_strings(document, "candidates", &bisection->candidates);
	json_put_findings(document, &bisection->findings);
	json_put(document, "whole", put_estimate(json_object(), &bisection->whole));
	json_put(document, "steps", json_array());
	for (size_t i = 0; i < bisection->step_count; i++)
		put_estimate(json_put_fields(json_append_object(document, "steps"), step_fields,
		                             &bisection->steps[i]),
		             &bisection->steps[i].estimate);
	return document;
}

static bool get_step(const json_t *object, void *into, struct error *error)
{
	struct bisection *bisection = into;
	struct bisect_step *step = ARRAY_APPEND(bisection->steps, bisection->step_count);
	if (!json_get_fields(object, step_fields, step, error))
		return false;
	return get_estimate(object, &step->estimate, error);
}

bool bisection_from_json(const json_t *document, struct bisection *bisection, struct error *error)
{
	if (!json_get_fields(document, bisection_fields, bisection, error))
		return false;
	if (!get_estimate(document, &bisection->own, error))
		return false;
	if (!get_estimate(json_object_get(document, "whole"), &bisection->whole, error))
		return false;
	if (!json_get_strings(document, "candidates", &bisection->candidates, error))
		return false;
	if (!json_get_findings(document, &bisection->findings, error))
		return false;
	return json_get_each(document, "steps", get_step, bisection, error);
}
