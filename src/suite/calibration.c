#include "suite/calibration.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "formats/json/model_json.h"
#include "stats/summary.h"

enum {
	BOUND_THOUSANDTHS = 990,
	/* The differences grow with the square. */
	MAX_USED_SESSIONS = 100
};

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

json_t *calibration_create(void)
{
	json_t *calibration = json_result("calibration");
	json_put(calibration, "sittings", json_array());
	return calibration;
}

json_t *calibration_load(const char *path, struct error *error)
{
	json_t *calibration = json_load_result(path, error);
	if (!calibration || (string_equal(json_result_kind(calibration), "calibration") &&
	                     json_is_array(json_object_get(calibration, "sittings"))))
		return calibration;
	error_set(error, ERROR_INPUT, "%s is no calibration", path);
	json_decref(calibration);
	return NULL;
}

char *calibration_objection(const json_t *calibration, const struct suite_report *identity)
{
	AUTO_FREE char *hardware = suite_hardware(&identity->host, &identity->device);
	const char *known = text_of(calibration, "identity");
	if (!known || string_equal(known, hardware))
		return NULL;
	return string_format("it was made on %s, and this is %s", known, hardware);
}

bool calibration_admits(const json_t *calibration, const struct suite_report *report, struct error *error)
{
	AUTO_FREE char *objection = calibration_objection(calibration, report);
	const char *commit = text_of(calibration, "commit");
	if (report->source.dirty) {
		error_set(error, ERROR_INPUT,
		          "a calibration needs an unchanged commit, and the source has uncommitted changes");
		return error_hint(error, "commit or stash them");
	}
	if (objection || json_array_size(json_object_get(calibration, "sittings")) == 0 ||
	    string_equal(commit, report->source.commit))
		return true;
	error_set(error, ERROR_INPUT,
	          "the calibration's sessions are of the commit %.12s, and this one is of %.12s",
	          commit ? commit : "(none)", report->source.commit ? report->source.commit : "(none)");
	return error_hint(error, "check that commit out, or begin anew with --restart");
}

void calibration_restart(json_t *calibration, const char *reason)
{
	static const char *const keys[] = {"identity", "host",  "device",    "commit",
	                                   "date",     "count", "scenarios", "sittings"};
	if (json_array_size(json_object_get(calibration, "sittings")) == 0)
		return;
	json_t *voided = json_append_object(calibration, "voided");
	json_put(voided, "reason", json_text(reason));
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
		json_object_set(voided, keys[i], json_object_get(calibration, keys[i]));
		json_object_del(calibration, keys[i]);
	}
	json_put(calibration, "sittings", json_array());
}

/*
 * The difference is relative to the smaller value, because a gate may meet the two in either order. If that
 * is zero, the result is 1: an infinite bound would let nothing fail the gate.
 */
static double relative_difference(double a, double b)
{
	double smaller = fmin(fabs(a), fabs(b));
	if (a == b)
		return 0;
	if (smaller == 0)
		return 1;
	return fabs(a - b) / smaller;
}

/*
 * A metric's bound is the 99th percentile of the relative differences between the medians of any two
 * sessions. A metric that fewer than CALIBRATION_SESSIONS sessions have gets no bound.
 */
static json_t *bound_of(const json_t *sessions, const char *metric)
{
	size_t count = json_array_size(sessions);
	AUTO_FREE double *medians = memory_zeroed(count, sizeof(*medians));
	AUTO_FREE double *differences = memory_zeroed(count * count, sizeof(*differences));
	size_t known = 0;
	size_t pairs = 0;
	for (size_t i = 0; i < count; i++) {
		const json_t *median =
			json_object_get(json_object_get(json_array_get(sessions, i), "medians"), metric);
		if (!json_is_number(median))
			continue;
		double value = medians[known++] = json_number_value(median);
		for (size_t j = 0; j + 1 < known; j++)
			differences[pairs++] = relative_difference(value, medians[j]);
	}
	if (known < CALIBRATION_SESSIONS)
		return NULL;
	return json_pack("{s:o, s:I, s:I}", "bound",
	                 json_figure(summary_select(differences, pairs, BOUND_THOUSANDTHS)), "sittings",
	                 (json_int_t)known, "differences", (json_int_t)pairs);
}

/* Works out the bounds from the latest suite runs in which the scenario was as it is in `latest`. */
static json_t *calibrate_scenario(const json_t *sessions, const char *id, const json_t *latest)
{
	json_t *alike = json_array();
	json_t *metrics = json_object();
	json_t *result = json_copy((json_t *)latest);
	const char *metric = NULL;
	json_t *median = NULL;
	for (size_t i = json_array_size(sessions); i-- > 0 && json_array_size(alike) < MAX_USED_SESSIONS;) {
		json_t *one = json_object_get(json_object_get(json_array_get(sessions, i), "scenarios"), id);
		if (string_equal(text_of(one, "definition"), text_of(latest, "definition")) &&
		    string_equal(text_of(one, "adapter"), text_of(latest, "adapter")))
			json_array_append(alike, one);
	}
	json_object_foreach (json_object_get(latest, "medians"), metric, median)
		json_object_set_new(metrics, metric, bound_of(alike, metric));
	json_object_del(result, "medians");
	json_put(result, "sittings", json_integer((json_int_t)json_array_size(alike)));
	json_put(result, "metrics", metrics);
	json_decref(alike);
	return result;
}

static json_t *scenario_of_suite_run(const struct scenario_result *scenario)
{
	json_t *medians = json_object();
	for (size_t i = 0; i < scenario->summary_count; i++) {
		if (!metric_is_circumstantial(scenario->summaries[i].name))
			json_put(medians, scenario->summaries[i].name,
			         json_figure(scenario->summaries[i].median));
	}
	return json_pack("{s:o, s:o, s:o}", "definition", json_text(scenario->definition), "adapter",
	                 json_text(scenario->adapter), "medians", medians);
}

static void add_session(json_t *calibration, const struct suite_report *report, const char *digest)
{
	json_t *suite_run = json_append_object(calibration, "sittings");
	json_t *sessions = json_object_get(calibration, "sittings");
	json_t *scenarios = json_object();
	AUTO_FREE char *hardware = suite_hardware(&report->host, &report->device);
	json_put(suite_run, "started", json_text(report->started));
	json_put(suite_run, "report", json_text(digest));
	json_put(suite_run, "scenarios", scenarios);
	json_put(calibration, "identity", json_text(hardware));
	json_put_host(calibration, &report->host);
	json_put(calibration, "device",
	         json_pack("{s:o, s:o}", "declared", json_text(report->device.declared), "system",
	                   json_text(report->device.system)));
	json_put(calibration, "commit", json_text(report->source.commit));
	json_put(calibration, "date", json_text(report->started));
	json_put(calibration, "count", json_integer((json_int_t)json_array_size(sessions)));
	if (!json_is_object(json_object_get(calibration, "scenarios")))
		json_put(calibration, "scenarios", json_object());
	for (size_t i = 0; i < report->scenario_count; i++) {
		const char *id = report->scenarios[i].id;
		if (report->scenarios[i].status != SCENARIO_PASSED)
			continue;
		json_put(scenarios, id, scenario_of_suite_run(&report->scenarios[i]));
		json_put(json_object_get(calibration, "scenarios"), id,
		         calibrate_scenario(sessions, id, json_object_get(scenarios, id)));
	}
}

bool calibration_add(json_t *calibration, const struct suite_report *report, const char *digest,
                     struct findings *findings, struct error *error)
{
	const json_t *sessions = json_object_get(calibration, "sittings");
	AUTO_FREE char *objection = calibration_objection(calibration, report);
	if (!calibration_admits(calibration, report, error))
		return false;
	if (suite_count(report, SCENARIO_PASSED) == 0)
		return error_set(error, ERROR_WORKLOAD, "no scenario passed, so there is no session to add");
	for (size_t i = 0; i < json_array_size(sessions); i++) {
		if (string_equal(text_of(json_array_get(sessions, i), "report"), digest))
			return error_set(error, ERROR_INPUT, "the calibration has this session already");
	}
	if (objection) {
		finding_hint(findings_add(findings, FINDING_CALIBRATION_VOID,
		                          "The calibration begins anew: %s.", objection),
		             "The earlier sessions are under \"voided\" in its file. Give each machine a "
		             "--calibration of its own.");
		calibration_restart(calibration, objection);
	}
	add_session(calibration, report, digest);
	return true;
}

const char *calibration_bounds(const json_t *calibration, const char *id, const char *definition,
                               struct metrics *bounds, const char **adapter)
{
	const json_t *scenario = json_object_get(json_object_get(calibration, "scenarios"), id);
	const char *metric = NULL;
	json_t *entry = NULL;
	if (json_integer_value(json_object_get(scenario, "sittings")) < CALIBRATION_SESSIONS)
		return "it has fewer than ten sessions of this scenario";
	if (!string_equal(text_of(scenario, "definition"), definition))
		return "the scenario's definition has changed since";
	*adapter = text_of(scenario, "adapter");
	json_object_foreach (json_object_get(scenario, "metrics"), metric, entry) {
		/* A metric that is sometimes zero strays without bound. */
		const json_t *bound = json_object_get(entry, "bound");
		metrics_append(bounds, metric, json_is_number(bound) ? json_number_value(bound) : DBL_MAX);
	}
	return NULL;
}
