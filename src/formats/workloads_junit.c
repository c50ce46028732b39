/* The result of `ab --each` as JUnit XML: a test case for each workload, and one for the geometric mean. */
#include <math.h>

#include "base/memory.h"
#include "formats/json/suite_json.h"
#include "formats/json/workloads_json.h"

static void add_figure(struct scenario_result *scenario, const char *arm, const char *name, double value)
{
	if (isfinite(value))
		*ARRAY_APPEND(scenario->summaries, scenario->summary_count) =
			(struct summary){.name = string_format("%s %s", arm, name), .median = value};
}

static void add_effect(struct scenario_result *scenario, const struct workloads *workloads,
                       const struct effect *effect)
{
	AUTO_FREE char *arm = string_format("%s (%s)", workloads->outline.arms[effect->arm].name,
	                                    verdict_names[effect->verdict]);
	add_figure(scenario, arm, "change", effect->change);
	add_figure(scenario, arm, "low", effect->low);
	add_figure(scenario, arm, "high", effect->high);
}

static struct scenario_result *add_case(struct suite_report *report, const char *name,
                                        const char *failed_check)
{
	struct scenario_result *scenario = ARRAY_APPEND(report->scenarios, report->scenario_count);
	scenario->id = string_copy(name);
	if (failed_check) {
		scenario->status = SCENARIO_FAILED;
		scenario->reason = string_format("--fail-on: %s", failed_check);
	}
	return scenario;
}

static void add_workload(struct suite_report *report, const struct workloads *workloads,
                         const struct workload *workload)
{
	struct scenario_result *scenario = add_case(report, workload->name, workload->failed_check);
	scenario->elapsed_ns = workload->elapsed_ns;
	findings_add_all(&scenario->findings, &workload->findings);
	for (size_t i = 0; i < workload->effect_count; i++)
		add_effect(scenario, workloads, &workload->effects[i]);
	if (workload->status == WORKLOAD_FAILED) {
		scenario->status = SCENARIO_FAILED;
		string_replace(&scenario->reason, workload->reason);
	} else if (workload->status == WORKLOAD_NOT_MEASURED) {
		scenario->status = SCENARIO_SKIPPED;
		string_replace(&scenario->reason, "It was not measured.");
	}
}

char *workloads_to_junit(const struct workloads *workloads)
{
	const struct comparison *outline = &workloads->outline;
	struct suite_report report = {.started = string_copy(outline->started),
	                              .elapsed_ns = outline->elapsed_ns,
	                              .host = {.name = string_copy(outline->host.name)}};
	for (size_t i = 0; i < workloads->count; i++)
		add_workload(&report, workloads, &workloads->items[i]);
	AUTO_FREE char *name = workloads->shard ? string_format("overall, shard %s", workloads->shard)
	                                        : string_copy("overall");
	struct scenario_result *overall = add_case(&report, name, workloads->failed_check);
	for (size_t i = 0; i < workloads->overall_count; i++)
		add_effect(overall, workloads, &workloads->overalls[i].effect);
	char *xml = suite_to_junit(&report);
	suite_report_finish(&report);
	return xml;
}
