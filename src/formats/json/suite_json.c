#include "formats/json/suite_json.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/json/model_json.h"

static const struct json_field report_fields[] = {
	JSON_FIELD("started", struct suite_report, started),
	JSON_FIELD("elapsed_ns", struct suite_report, elapsed_ns),
	JSON_FIELD("lane", struct suite_report, lane),
	JSON_FIELD("shard", struct suite_report, shard),
	JSON_FIELD("compiler", struct suite_report, compiler),
	JSON_FIELD("percentile_method", struct suite_report, percentile_method),
	{0},
};

static const struct json_field device_fields[] = {
	JSON_FIELD("declared", struct device_identity, declared),
	JSON_FIELD("system", struct device_identity, system),
	{0},
};

static const struct json_field baseline_fields[] = {
	JSON_FIELD("path", struct suite_report, baseline_path),
	JSON_FIELD("started", struct suite_report, baseline_started),
	JSON_FIELD("commit", struct suite_report, baseline_commit),
	{0},
};

static const struct json_field scenario_fields[] = {
	JSON_FIELD("id", struct scenario_result, id),
	JSON_NAME("status", struct scenario_result, status, scenario_status_names),
	JSON_FIELD("reason", struct scenario_result, reason),
	JSON_FIELD("owner", struct scenario_result, owner),
	JSON_FIELD("description", struct scenario_result, description),
	JSON_FIELD("command", struct scenario_result, command),
	JSON_FIELD("definition", struct scenario_result, definition),
	JSON_NAME("parser", struct scenario_result, parser, parser_names),
	JSON_FIELD("adapter", struct scenario_result, adapter),
	JSON_FIELD("warmup", struct scenario_result, warmup),
	JSON_FIELD("repetitions", struct scenario_result, repetitions),
	JSON_FIELD("elapsed_ns", struct scenario_result, elapsed_ns),
	{0},
};

static const struct json_field summary_fields[] = {
	JSON_FIELD("median", struct summary, median),
	JSON_FIELD("min", struct summary, min),
	JSON_FIELD("max", struct summary, max),
	JSON_FIELD("spread", struct summary, spread),
	JSON_OPTIONAL("baseline_median", struct summary, baseline_median),
	JSON_OPTIONAL("change", struct summary, change),
	JSON_OPTIONAL("notable", struct summary, is_notable),
	{0},
};

static json_t *scenario_to_json(const struct scenario_result *scenario)
{
	json_t *object = json_put_fields(json_object(), scenario_fields, scenario);
	json_t *metrics = json_object();
	json_put_findings(object, &scenario->findings);
	json_object_set(object, "validity", json_object_get(object, "status"));
	json_put(object, "status", json_string(scenario_status_names[scenario->status]));
	json_put_assignments(object, "observed", &scenario->observed);
	json_put_strings(object, "logs", &scenario->logs);
	json_put_strings(object, "traces", &scenario->traces);
	json_put_strings(object, "screenshots", &scenario->screenshots);
	json_put_strings(object, "vanished", &scenario->vanished);
	json_put_strings(object, "omitted", &scenario->omitted);
	for (size_t i = 0; i < scenario->summary_count; i++) {
		const struct summary *summary = &scenario->summaries[i];
		json_t *entry = json_put_fields(json_summary(summary), summary_fields, summary);
		if (!isnan(summary->baseline_median))
			json_put(entry, "notable", json_boolean(summary->is_notable));
		json_put(metrics, summary->name, entry);
	}
	json_put(object, "metrics", metrics);
	return object;
}

static json_t *baseline_to_json(const struct suite_report *report)
{
	json_t *baseline = json_put_fields(json_object(), baseline_fields, report);
	json_put_strings(baseline, "vanished_scenarios", &report->vanished_scenarios);
	json_put(baseline, "notable", json_array());
	for (const struct scenario_result *scenario = report->scenarios;
	     scenario && scenario < report->scenarios + report->scenario_count; scenario++) {
		for (size_t i = 0; i < scenario->summary_count; i++) {
			const struct summary *summary = &scenario->summaries[i];
			if (!summary->is_notable)
				continue;
			json_t *entry = json_append_object(baseline, "notable");
			json_put(entry, "scenario", json_text(scenario->id));
			json_put(entry, "metric", json_text(summary->name));
			json_put(entry, "change", json_figure(summary->change));
		}
	}
	return baseline;
}

json_t *suite_to_json(const struct suite_report *report)
{
	json_t *document =
		json_put_fields(json_measured_result(result_kinds[RESULT_SUITE].name), report_fields, report);
	json_t *device = json_put_fields(json_object(), device_fields, &report->device);
	json_t *scenarios = json_array();
	AUTO_FREE char *adapters = suite_adapters(report);
	if (adapters)
		json_put(device, "selected", json_text(adapters));
	json_put_findings(document, &report->findings);
	json_put_revision(document, &report->source);
	json_put_host(document, &report->host);
	json_put(document, "device", device);
	json_put_assignments(document, "ci", &report->ci);
	json_put_strings(document, "capabilities", &report->capabilities);
	if (report->baseline_path)
		json_put(document, "baseline", baseline_to_json(report));
	for (size_t i = 0; i < report->scenario_count; i++)
		json_array_append_new(scenarios, scenario_to_json(&report->scenarios[i]));
	json_put(document, "scenarios", scenarios);
	return document;
}

static bool get_summary(const json_t *entry, struct summary *summary, struct error *error)
{
	json_t *samples = NULL;
	if (!json_get_fields(entry, summary_fields, summary, error))
		return false;
	if (!json_get_member(entry, "samples", JSON_ARRAY, &samples, error))
		return false;
	for (size_t i = 0; i < json_array_size(samples); i++) {
		if (!json_is_number(json_array_get(samples, i)))
			return error_set(error, ERROR_INPUT, "samples[%zu] should be a number", i);
		*ARRAY_APPEND(summary->samples, summary->count) =
			json_number_value(json_array_get(samples, i));
	}
	if (isnan(summary->median + summary->min + summary->max))
		return error_set(error, ERROR_INPUT, "it needs \"median\", \"min\" and \"max\"");
	return true;
}

static bool get_scenario(const json_t *object, void *into, struct error *error)
{
	struct suite_report *report = into;
	struct scenario_result *scenario = ARRAY_APPEND(report->scenarios, report->scenario_count);
	json_t *metrics = NULL;
	json_t *entry = NULL;
	const char *name = NULL;
	if (!json_get_fields(object, scenario_fields, scenario, error))
		return false;
	if (!json_get_findings(object, &scenario->findings, error))
		return false;
	if (!json_get_assignments(object, "observed", &scenario->observed, error))
		return false;
	if (!json_get_strings(object, "logs", &scenario->logs, error))
		return false;
	if (!json_get_strings(object, "traces", &scenario->traces, error))
		return false;
	if (!json_get_strings(object, "screenshots", &scenario->screenshots, error))
		return false;
	if (!json_get_strings(object, "vanished", &scenario->vanished, error))
		return false;
	if (!json_get_strings(object, "omitted", &scenario->omitted, error))
		return false;
	if (!json_get_member(object, "metrics", JSON_OBJECT, &metrics, error))
		return false;
	if (!scenario->id || !json_is_string(json_object_get(object, "status")))
		return error_set(error, ERROR_INPUT, "a scenario needs \"id\" and \"status\"");
	if (suite_find(report, scenario->id) != scenario)
		return error_set(error, ERROR_INPUT, "the id \"%s\" is there twice", scenario->id);
	json_object_foreach (metrics, name, entry) {
		struct summary *summary = ARRAY_APPEND(scenario->summaries, scenario->summary_count);
		summary->name = string_copy(name);
		if (!get_summary(entry, summary, error))
			return error_add_context(error, "metrics: %s", name);
	}
	return true;
}

bool suite_from_json(const json_t *document, struct suite_report *report, struct error *error)
{
	*report = (struct suite_report){0};
	if (!string_equal(json_result_kind(document), result_kinds[RESULT_SUITE].name))
		return error_set(error, ERROR_INPUT,
		                 "this is a result of the kind \"%s\", and no suite's report",
		                 json_result_kind(document));
	if (!json_get_fields(document, report_fields, report, error))
		return false;
	if (!json_get_findings(document, &report->findings, error))
		return false;
	if (!json_get_revision(document, &report->source, error))
		return false;
	if (!json_get_host(document, &report->host, error))
		return false;
	if (!json_get_nested(document, "device", device_fields, &report->device, error))
		return false;
	if (!json_get_assignments(document, "ci", &report->ci, error))
		return false;
	if (!json_get_strings(document, "capabilities", &report->capabilities, error))
		return false;
	if (!json_get_nested(document, "baseline", baseline_fields, report, error))
		return false;
	if (!json_get_strings(json_object_get(document, "baseline"), "vanished_scenarios",
	                      &report->vanished_scenarios, error))
		return false;
	return json_get_each(document, "scenarios", get_scenario, report, error);
}

bool suite_load(const char *path, struct suite_report *report, char **digest, struct error *error)
{
	AUTO_FREE char *inside = path_join(path, REPORT_JSON);
	const char *file = file_exists(inside) ? inside : path;
	*report = (struct suite_report){0};
	json_t *document = json_load_result(file, error);
	if (!document)
		return false;
	if (digest) {
		AUTO_FREE char *canonical = json_dumps(document, JSON_COMPACT | JSON_SORT_KEYS);
		*digest = string_digest(canonical);
	}
	bool is_read = suite_from_json(document, report, error);
	if (!is_read)
		error_add_context(error, "%s", file);
	json_decref(document);
	return is_read;
}
