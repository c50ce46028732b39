#include "analyze/compare/offline_comparison.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/compare/baseline.h"
#include "base/memory.h"
#include "base/redact.h"

static const char *const letters[] = {"A", "B"};

static void note(struct strings *list, const char *value)
{
	if (value && !strings_contain(list, value))
		strings_add(list, value);
}

static void adopt(struct offline_comparison *offline_comparison, const char *path,
                  const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		if (!findings_find_like(&offline_comparison->findings, finding) &&
		    finding->id != FINDING_NO_FRAMES)
			findings_adopt(&offline_comparison->findings, finding,
			               MIN(finding->severity, SEVERITY_NOT_QUOTABLE), path);
	}
}

bool offline_comparison_add_run(struct offline_comparison *offline_comparison, size_t index,
                                const char *given, const struct run_result *run,
                                const struct summaries *repeats)
{
	struct offline_side *side = &offline_comparison->sides[index];
	const struct surface *surface = run_result_surface(run);
	AUTO_FREE char *path = redact_text(given);
	AUTO_FREE char *size =
		surface->width ? string_format("%ux%u", surface->width, surface->height) : NULL;
	const char *method = "";
	if (run->recording->origin.counts.is_sampled)
		method = " (sampled)";
	else if (run->recording->lockstep)
		method = " (in lockstep)";
	else if (run->recording->probes)
		method = " (with probes)";
	AUTO_FREE char *tool = string_format(
		"%s%s", run->recording->origin.tool ? run->recording->origin.tool : "framelab", method);
	if (findings_status(&run->findings) == SEVERITY_INVALID) {
		finding_hint(findings_add(&offline_comparison->findings, FINDING_RUN_LEFT_OUT,
		                          "%s is invalid, and was left out: %s", path,
		                          findings_worst(&run->findings)->message),
		             "See `framelab report` on it.");
		return false;
	}
	strings_add(&side->paths, path);
	note(&side->tools, tool);
	note(&side->hosts, run->recording->identity.host.cpu);
	note(&side->renderers, surface->renderer);
	note(&side->sizes, size);
	adopt(offline_comparison, path, &run->findings);
	for (size_t i = 0; !repeats && i < run->metrics.count; i++)
		summaries_add(&side->summaries, run->metrics.items[i].name, run->metrics.items[i].value);
	for (size_t i = 0; repeats && i < repeats->count; i++) {
		for (size_t s = 0; s < repeats->items[i].count; s++)
			summaries_add(&side->summaries, repeats->items[i].name, repeats->items[i].samples[s]);
	}
	return true;
}

void offline_comparison_add_suite(struct offline_comparison *offline_comparison, size_t index,
                                  const char *given, const struct suite_report *report)
{
	struct offline_side *side = &offline_comparison->sides[index];
	AUTO_FREE char *path = redact_text(given);
	AUTO_FREE char *adapters = suite_adapters(report);
	strings_add(&side->paths, path);
	note(&side->tools, "framelab");
	note(&side->hosts, report->host.cpu);
	note(&side->renderers, adapters);
	adopt(offline_comparison, path, &report->findings);
	for (const struct scenario_result *scenario = report->scenarios;
	     scenario && scenario < report->scenarios + report->scenario_count; scenario++) {
		for (size_t i = 0; scenario->status == SCENARIO_PASSED && i < scenario->summary_count; i++) {
			const struct summary *summary = &scenario->summaries[i];
			AUTO_FREE char *name = string_format("%s/%s", scenario->id, summary->name);
			for (size_t s = 0; s < summary->count && !metric_is_circumstantial(summary->name);
			     s++)
				summaries_add(&side->summaries, name, summary->samples[s]);
		}
	}
}

static void note_difference(struct offline_comparison *offline_comparison, enum finding_id id,
                            const char *what, const struct strings *of_a, const struct strings *of_b)
{
	struct strings all = {0};
	for (size_t i = 0; i < of_a->count + of_b->count; i++)
		note(&all, i < of_a->count ? of_a->items[i] : of_b->items[i - of_a->count]);
	AUTO_FREE char *a = strings_join(of_a, " and ");
	AUTO_FREE char *b = strings_join(of_b, " and ");
	if (all.count > 1)
		finding_hint(findings_add(&offline_comparison->findings, id,
		                          "The runs differ in %s: %s in A, and %s in B.", what,
		                          *a ? a : "unknown", *b ? b : "unknown"),
		             "What is notable may come from that.");
	strings_finish(&all);
}

static void add_findings(struct offline_comparison *offline_comparison)
{
	const struct offline_side *a = &offline_comparison->sides[0];
	const struct offline_side *b = &offline_comparison->sides[1];
	bool has_even = summaries_find(&a->summaries, offline_comparison->metric)->count % 2 == 0 ||
	                summaries_find(&b->summaries, offline_comparison->metric)->count % 2 == 0;
	bool has_single = summaries_find(&a->summaries, offline_comparison->metric)->count == 1 ||
	                  summaries_find(&b->summaries, offline_comparison->metric)->count == 1;
	finding_hint(
		findings_add(
			&offline_comparison->findings, FINDING_NOT_INTERLEAVED,
			"These runs were not interleaved in one session, and a host drifts by more than "
			"many changes. So a difference is at most notable, and never a verdict.%s%s",
			has_single ? " A side with one run does not even show how far its runs stray." : "",
			has_even ? " Of an even number of runs, the median is the lower middle value: the "
				   "better run's time, but the worse run's rate. An odd number avoids that."
				 : ""),
		"`framelab ab` interleaves the two, and gives a verdict.");
	note_difference(offline_comparison, FINDING_TOOLS_DIFFER, "how they were measured", &a->tools,
	                &b->tools);
	note_difference(offline_comparison, FINDING_HOST_DIFFERS, "the CPU", &a->hosts, &b->hosts);
	note_difference(offline_comparison, FINDING_DEVICE_DIFFERS, "the GPU", &a->renderers, &b->renderers);
	note_difference(offline_comparison, FINDING_ARMS_DIFFER, "the resolution", &a->sizes, &b->sizes);
}

static bool is_compared(const struct offline_comparison *offline_comparison, const char *metric)
{
	const struct summary *summary = summaries_find(&offline_comparison->sides[1].summaries, metric);
	return summary && !isnan(summary->baseline_median);
}

bool offline_comparison_judge(struct offline_comparison *offline_comparison, const char *metric,
                              struct error *error)
{
	const char *first = NULL;
	for (size_t side = 0; side < 2; side++) {
		if (offline_comparison->sides[side].summaries.count == 0)
			return error_set(
				error, ERROR_WORKLOAD,
				"side %s has no valid run with figures; see `framelab report` on each",
				letters[side]);
		for (size_t i = 0; i < offline_comparison->sides[side].summaries.count; i++)
			summary_compute(&offline_comparison->sides[side].summaries.items[i]);
	}
	for (size_t i = 0; i < offline_comparison->sides[1].summaries.count; i++) {
		struct summary *summary = &offline_comparison->sides[1].summaries.items[i];
		const struct summary *baseline =
			summaries_find(&offline_comparison->sides[0].summaries, summary->name);
		if (!baseline || string_equal(summary->name, METRIC_FRAMES_WARMUP_NS))
			continue;
		summary_compare(baseline, summary, offline_comparison->threshold,
		                metric_is_trace_timing(summary->name, PARSER_NONE));
		bool is_incidental = metric_is_circumstantial(summary->name) ||
		                     string_equal(summary->name, METRIC_FRAMES_COUNT);
		if (is_incidental && !string_equal(summary->name, metric))
			summary->is_notable = false;
		first = first ? first : summary->name;
	}
	if (metric && !is_compared(offline_comparison, metric)) {
		error_set(error, ERROR_INPUT, "--metric: side %s has no %s",
		          letters[summaries_find(&offline_comparison->sides[0].summaries, metric) != NULL],
		          metric);
		return error_hint(error, "without --metric, --json lists what both have");
	}
	if (!first)
		return error_set(error, ERROR_INPUT, "the two sides have no metric in common");
	const char *chosen = first;
	if (metric)
		chosen = metric;
	else if (is_compared(offline_comparison, METRIC_DEFAULT))
		chosen = METRIC_DEFAULT;
	else if (is_compared(offline_comparison, METRIC_PROCESS_WALL_NS))
		chosen = METRIC_PROCESS_WALL_NS;
	offline_comparison->metric = string_copy(chosen);
	add_findings(offline_comparison);
	return true;
}
