#include "report/suite_report.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/metrics.h"
#include "report/changes.h"
#include "report/headline.h"
#include "report/hints.h"

/* GitHub cuts a job's summary off at a mebibyte. */
enum {
	MAX_DETAILED_SCENARIOS = 2,
	MAX_QUIET_ROWS = 12,
	MAX_TERMINAL_ROWS = 12,
	MAX_ROWS = 100,
	MAX_LISTED_NAMES = 10
};

static size_t max_rows(const struct printer *printer)
{
	return printer_is_brief(printer) ? MAX_TERMINAL_ROWS : MAX_ROWS;
}

static struct formatted change_of(const struct summary *summary)
{
	if (isnan(summary->baseline_median))
		return (struct formatted){""};
	if (isfinite(summary->change))
		return format_signed_percent(summary->change);
	return (struct formatted){"from 0"};
}

static void add_names(struct printer *printer, const char *title, const struct strings *names)
{
	AUTO_FREE char *list = strings_join(
		&(struct strings){.items = names->items, .count = MIN(names->count, MAX_LISTED_NAMES)}, ", ");
	if (names->count > MAX_LISTED_NAMES)
		printer_line(printer, TONE_PLAIN, "%s: %s, and %zu more", title, list,
		             names->count - MAX_LISTED_NAMES);
	else if (names->count > 0)
		printer_line(printer, TONE_PLAIN, "%s: %s", title, list);
}

/* The caller finishes the result. */
static struct changes find_changes(const struct printer *printer, const struct scenario_result *scenario)
{
	struct changes changes = {0};
	changes_add_notable(&changes, scenario->summaries, scenario->summary_count);
	if (printer_is_brief(printer))
		changes_fold_into_frame_time(&changes, scenario->summaries, scenario->summary_count);
	return changes;
}

static void add_metric_row(struct printer *printer, const char *label, const struct summary *summary,
                           bool has_baseline)
{
	const char *name = summary->name;
	printer_cell(printer, "%s", label);
	printer_cell(printer, "%s", metric_format(name, summary->median).text);
	printer_cell(printer, "%s", metric_format(name, summary->min).text);
	printer_cell(printer, "%s", metric_format(name, summary->max).text);
	printer_cell(printer, "%s", isfinite(summary->spread) ? format_percent(summary->spread).text : "");
	if (!has_baseline)
		return;
	bool is_compared = !isnan(summary->baseline_median);
	printer_cell(printer, "%s", is_compared ? metric_format(name, summary->baseline_median).text : "");
	printer_cell(printer, "%s", change_of(summary).text);
	printer_cell(printer, "%s", summary->is_notable ? "notable" : "");
}

static void add_metrics(struct printer *printer, const struct scenario_result *scenario, bool has_baseline)
{
	size_t count = 0;
	struct changes changes = find_changes(printer, scenario);
	printer_table_begin(printer, has_baseline ? "lrrrrrrl" : "lrrrr");
	printer_cells(printer, (const char *const[]){"metric", "median", "min", "max", "spread",
	                                             has_baseline ? "baseline" : NULL, "change", "", NULL});
	/* The notable metrics come first, and then the other main ones. */
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < scenario->summary_count; i++) {
			const struct summary *summary = &scenario->summaries[i];
			bool is_other_main = !summary->is_notable && metric_is_main(summary->name);
			bool is_due = pass == 0 ? summary->is_notable : is_other_main;
			if (!is_due)
				continue;
			AUTO_FREE char *label = changes_label_of_summary(&changes, summary);
			if (printer->is_verbose)
				string_replace(&label, summary->name);
			if (!label)
				continue;
			if (count < max_rows(printer))
				add_metric_row(printer, label, summary, has_baseline);
			count++;
		}
	}
	printer_table_end(printer);
	changes_finish(&changes);
	if (count > max_rows(printer))
		printer_line(printer, TONE_FAINT, "  and %zu more in report.json", count - max_rows(printer));
}

/* What holds for the whole host is spelt out once. */
static void add_findings(struct printer *printer, const struct findings *findings, struct strings *told)
{
	struct findings fresh = {0};
	struct strings again = {0};
	for (struct finding *finding = findings->items;
	     finding && finding < findings->items + findings->count; finding++) {
		if (printer_is_brief(printer) && finding_is_routine(finding))
			continue;
		bool is_scenarios_own =
			finding->severity == SEVERITY_INVALID || finding->id == FINDING_OVER_BUDGET;
		bool is_set_apart = printer_is_document(printer) && finding_is_routine(finding);
		if (is_scenarios_own || !strings_contain(told, finding->code))
			findings_add_all(&fresh, &(struct findings){.items = finding, .count = 1});
		else if (!is_set_apart)
			strings_add(&again, finding->code);
		strings_add(told, finding->code);
	}
	printer_finding_list(printer, &fresh);
	add_names(printer, "Findings like those above", &again);
	findings_finish(&fresh);
	strings_finish(&again);
}

static void add_scenario(struct printer *printer, const struct scenario_result *scenario, bool has_baseline,
                         struct strings *told)
{
	printer_heading(printer, 2, scenario->id);
	if (scenario->status == SCENARIO_PASSED)
		printer_line(printer, TONE_GOOD, "%s: passed (%s, %s)", scenario->id,
		             format_count(scenario->repetitions, "run").text,
		             format_rough_duration((double)scenario->elapsed_ns).text);
	else
		printer_line(printer, scenario_tones[scenario->status], "%s: %s%s%s", scenario->id,
		             scenario_status_names[scenario->status], scenario->owner ? "; owner " : "",
		             scenario->owner ? scenario->owner : "");
	if (scenario->reason && findings_status(&scenario->findings) != SEVERITY_INVALID)
		printer_line(printer, TONE_PLAIN, "%s", scenario->reason);
	if (scenario->status == SCENARIO_PASSED)
		add_metrics(printer, scenario, has_baseline);
	add_names(printer, "Vanished since the baseline", &scenario->vanished);
	add_names(printer, "Not compared, as the method differs", &scenario->omitted);
	add_findings(printer, &scenario->findings, told);
	if (scenario->status == SCENARIO_FAILED && scenario->logs.count > 0)
		printer_line(printer, TONE_PLAIN, "Log: %s", scenario->logs.items[scenario->logs.count - 1]);
}

static size_t count_changes(const struct printer *printer, const struct scenario_result *scenario)
{
	struct changes changes = find_changes(printer, scenario);
	size_t count = 0;
	for (size_t i = 0; i < changes.group_count; i++)
		count += changes.groups[i].count > 0;
	changes_finish(&changes);
	return count;
}

/* Whether one row says all that a reader needs to know of it. */
static bool is_quiet(const struct printer *printer, const struct suite_report *report,
                     const struct scenario_result *scenario)
{
	if (!printer_is_brief(printer) || report->scenario_count <= MAX_DETAILED_SCENARIOS ||
	    scenario->status == SCENARIO_FAILED)
		return false;
	bool has_changed = count_changes(printer, scenario) > 0 ||
	                   scenario->vanished.count + scenario->omitted.count > 0;
	return !has_changed && !findings_find(&scenario->findings, FINDING_OVER_BUDGET);
}

static void add_quiet_row(struct printer *printer, const struct scenario_result *scenario)
{
	const struct summary *main = scenario_main_summary(scenario);
	struct strings remarks = {0};
	if (scenario->reason)
		strings_add(&remarks, scenario->reason);
	for (size_t i = 0; i < scenario->findings.count; i++) {
		if (!finding_is_routine(&scenario->findings.items[i]))
			strings_add(&remarks, scenario->findings.items[i].code);
	}
	AUTO_FREE char *remark = strings_join(&remarks, ", ");
	printer_cells(printer, (const char *const[]){scenario->id, scenario_status_names[scenario->status],
	                                             main ? main->name : "",
	                                             main ? metric_format(main->name, main->median).text : "",
	                                             main ? change_of(main).text : "", remark, NULL});
	strings_finish(&remarks);
}

static void add_quiet_scenarios(struct printer *printer, const struct suite_report *report)
{
	size_t count = 0;
	for (size_t i = 0; i < report->scenario_count; i++) {
		if (!is_quiet(printer, report, &report->scenarios[i]))
			continue;
		if (count == 0) {
			printer_gap(printer);
			printer_table_begin(printer, "lllrrl");
			printer_cells(printer,
			              (const char *const[]){"scenario", "", "main metric", "median",
			                                    report->baseline_path ? "change" : "", "", NULL});
		}
		if (count++ < MAX_QUIET_ROWS)
			add_quiet_row(printer, &report->scenarios[i]);
	}
	if (count > 0)
		printer_table_end(printer);
	if (count > MAX_QUIET_ROWS)
		printer_line(printer, TONE_FAINT, "  and %zu more, with -v", count - MAX_QUIET_ROWS);
}

static void add_headline(struct printer *printer, const struct suite_report *report)
{
	struct text line = {0};
	size_t notable = 0;
	size_t failed = suite_count(report, SCENARIO_FAILED);
	for (size_t i = 0; i < report->scenario_count; i++)
		notable += count_changes(printer, &report->scenarios[i]);
	text_printf(&line, "%zu passed, %zu failed, %zu skipped", suite_count(report, SCENARIO_PASSED),
	            failed, suite_count(report, SCENARIO_SKIPPED));
	if (report->baseline_path)
		text_printf(&line, "; %s against the baseline", format_count(notable, "notable metric").text);
	bool is_cut = findings_find(&report->findings, FINDING_INCOMPLETE);
	text_add(&line, is_cut ? "; the suite was not finished" : "");
	printer_gap(printer);
	enum tone tone = TONE_GOOD;
	if (failed || is_cut)
		tone = TONE_BAD;
	else if (notable)
		tone = TONE_DOUBTFUL;
	printer_statement(printer, tone, text_string(&line));
	if (notable)
		printer_line(printer, TONE_FAINT,
		             "A notable change may come from the host, as the two were measured at different "
		             "times. `framelab suite gate` gives a verdict.");
	text_finish(&line);
}

static void add_identity(struct printer *printer, const struct suite_report *report)
{
	AUTO_FREE char *hardware = suite_hardware(&report->host, &report->device);
	AUTO_FREE char *adapters = suite_adapters(report);
	AUTO_FREE char *commit =
		report->source.commit
			? string_format("%.12s%s", report->source.commit,
	                                report->source.dirty ? ", with uncommitted changes" : "")
			: NULL;
	AUTO_FREE char *baseline =
		report->baseline_started
			? string_format("%s %.12s", report->baseline_started,
	                                report->baseline_commit ? report->baseline_commit : "")
			: NULL;
	const char *const rows[][2] = {{"Lane", report->lane}, {"Shard", report->shard},
	                               {"Commit", commit},     {"Compiler", report->compiler},
	                               {"Machine", hardware},  {"Adapter", adapters},
	                               {"Baseline", baseline}};
	printer_table_begin(printer, "ll");
	printer_cells(printer,
	              (const char *const[]){"Started", report->started ? report->started : "", NULL});
	for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
		if (rows[i][1])
			printer_cells(printer, (const char *const[]){rows[i][0], rows[i][1], NULL});
	}
	printer_table_end(printer);
}

void suite_report_print(struct printer *printer, const struct suite_report *report, const char *folder)
{
	bool is_document = printer_is_document(printer);
	struct strings told = {0};
	printer_heading(printer, 1, "framelab suite");
	if (is_document) {
		add_headline(printer, report);
		printer_slot(printer, SLOT_ANSWER);
		printer_findings(printer, &report->findings);
	}
	add_identity(printer, report);
	add_names(printer, "Scenarios that vanished since the baseline", &report->vanished_scenarios);
	add_quiet_scenarios(printer, report);
	for (size_t i = 0; i < report->scenario_count; i++) {
		if (!is_quiet(printer, report, &report->scenarios[i]))
			add_scenario(printer, &report->scenarios[i], report->baseline_path != NULL, &told);
	}
	strings_finish(&told);
	if (!is_document) {
		printer_findings(printer, &report->findings);
		add_headline(printer, report);
	}
	printer_results(printer, folder);
}
