#include "analyze/compare/baseline.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/names.h"
#include "model/metrics.h"
#include "stats/summary.h"

/* This allowance for rounding lets 110 against 100 reach a threshold of 10%. */
#define ROUNDING 1e-12

void summary_compute(struct summary *summary)
{
	AUTO_FREE double *sorted = memory_zeroed(summary->count, sizeof(*sorted));
	memcpy(sorted, summary->samples, summary->count * sizeof(*sorted));
	summary_sort(sorted, summary->count);
	summary->median = summary_percentile(sorted, summary->count, 500);
	summary->min = sorted[0];
	summary->max = sorted[summary->count - 1];
	summary->spread =
		summary->max > summary->min ? (summary->max - summary->min) / fabs(summary->median) : 0;
	summary->baseline_median = summary->change = NAN;
}

/*
 * A change is notable if the medians differ by the threshold and the ranges of the samples do not overlap. A
 * trace timing must also move by MIN_TRACE_CHANGE_NS, so that a tiny scope is not notable.
 */
void summary_compare(const struct summary *baseline, struct summary *summary, double threshold,
                     bool is_trace_timing)
{
	double moved = summary->median - baseline->median;
	summary->baseline_median = baseline->median;
	summary->change = moved == 0 ? 0 : moved / fabs(baseline->median);
	bool is_large = fabs(summary->change) >= threshold - ROUNDING;
	bool are_apart = summary->min > baseline->max || summary->max < baseline->min;
	bool is_measurable = !is_trace_timing || fabs(moved) >= MIN_TRACE_CHANGE_NS;
	summary->is_notable = is_large && are_apart && is_measurable;
}

/* A percentile that the program computed itself does not depend on framelab's method. */
static bool is_framelabs_percentile(const char *name, enum parser_kind parser)
{
	const char *figure = strrchr(name, '/');
	return figure && (metric_is_known(name) || parser == PARSER_TAGGED_ROWS) &&
	       fnmatch("*[/_]@(median|p[0-9]|low[0-9])*", figure, FNM_EXTMATCH) == 0;
}

static void compare_metrics(const struct scenario_result *baseline, struct scenario_result *scenario,
                            bool is_same_method)
{
	struct names names = {0};
	for (size_t i = 0; i < scenario->summary_count; i++)
		names_add_string(&names, scenario->summaries[i].name);
	for (const struct summary *old = baseline->summaries;
	     old && old < baseline->summaries + baseline->summary_count; old++) {
		uint32_t number = names_find(&names, old->name);
		if (metric_is_circumstantial(old->name) || number == 0)
			continue;
		if (number == MAP_ABSENT) {
			strings_add(&scenario->vanished, old->name);
		} else if (!is_same_method && is_framelabs_percentile(old->name, scenario->parser)) {
			strings_add(&scenario->omitted, old->name);
		} else {
			summary_compare(old, &scenario->summaries[number - 1], NOTABLE_CHANGE,
			                metric_is_trace_timing(old->name, scenario->parser));
		}
	}
	names_finish(&names);
}

static void note_difference(struct text *list, const char *what, const char *before, const char *now)
{
	if (!string_equal(before, now))
		text_printf(list, "%s%s was %s and is %s", list->length ? "; " : "", what,
		            before ? before : "unknown", now ? now : "unknown");
}

static void warn(struct findings *findings, enum finding_id id, const char *what, struct text *list)
{
	if (list->length > 0)
		finding_hint(
			findings_add(findings, id, "%s not the baseline's: %s.", what, text_string(list)),
			"What is notable may come from that, and not from the code.");
	text_finish(list);
}

static void compare_identities(const struct suite_report *baseline, struct suite_report *report)
{
	const struct host_identity *old = &baseline->host;
	const struct host_identity *host = &report->host;
	struct text list = {0};
	/* A hosted runner has another name every night. */
	if (baseline->ci.count == 0 || report->ci.count == 0)
		note_difference(&list, "its name", old->name, host->name);
	note_difference(&list, "the CPU", old->cpu, host->cpu);
	note_difference(&list, "the number of CPUs", format_number((double)old->cpu_count).text,
	                format_number((double)host->cpu_count).text);
	note_difference(&list, "the architecture", old->architecture, host->architecture);
	note_difference(&list, "the kernel", old->kernel, host->kernel);
	note_difference(&list, "the system", old->system, host->system);
	note_difference(&list, "the compiler", baseline->compiler, report->compiler);
	warn(&report->findings, FINDING_HOST_DIFFERS, "The host is", &list);
	note_difference(&list, "as declared, it", baseline->device.declared, report->device.declared);
	note_difference(&list, "by the system, it", baseline->device.system, report->device.system);
	warn(&report->findings, FINDING_DEVICE_DIFFERS, "The device is", &list);
}

static void compare_scenario(const struct scenario_result *old, struct scenario_result *scenario,
                             bool is_same_method)
{
	struct text list = {0};
	AUTO_FREE char *before = strings_join(&old->observed, ", ");
	AUTO_FREE char *now = strings_join(&scenario->observed, ", ");
	note_difference(&list, "the adapter", old->adapter, scenario->adapter);
	if (list.length == 0)
		note_difference(&list, "what is observed", before, now);
	warn(&scenario->findings, FINDING_DEVICE_DIFFERS, "The device is", &list);
	note_difference(&list, "its digest", old->definition, scenario->definition);
	warn(&scenario->findings, FINDING_DEFINITION_DIFFERS, "The scenario's definition is", &list);
	compare_metrics(old, scenario, is_same_method);
}

void baseline_compare(const struct suite_report *baseline, struct suite_report *report)
{
	bool is_same_method = string_equal(baseline->percentile_method, report->percentile_method);
	report->baseline_started = string_copy(baseline->started);
	report->baseline_commit = string_copy(baseline->source.commit);
	compare_identities(baseline, report);
	if (!is_same_method)
		finding_hint(findings_add(&report->findings, FINDING_METHOD_DIFFERS,
		                          "The baseline's percentiles were made by %s, and these by %s, so "
		                          "they are not compared.",
		                          baseline->percentile_method ? baseline->percentile_method
		                                                      : "an unknown method",
		                          report->percentile_method),
		             "They are again with this report as the baseline.");
	for (size_t i = 0; i < report->scenario_count; i++) {
		struct scenario_result *scenario = &report->scenarios[i];
		const struct scenario_result *old = suite_find(baseline, scenario->id);
		if (scenario->status != SCENARIO_PASSED)
			continue;
		if (old && old->status == SCENARIO_PASSED)
			compare_scenario(old, scenario, is_same_method);
		else
			finding_hint(findings_add(&scenario->findings, FINDING_NO_BASELINE,
			                          "The baseline has no figures for this scenario, so nothing "
			                          "was compared."),
			             "It is new, or it was skipped, failed or in another shard.");
	}
}
