#include "report/offline_comparison_report.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/metrics.h"
#include "report/changes.h"

enum {
	MAX_TERMINAL_ROWS = 14
};

static void add_answer(struct page *page, const struct offline_comparison *offline_comparison)
{
	const struct summary *a =
		summaries_find(&offline_comparison->sides[0].summaries, offline_comparison->metric);
	const struct summary *b =
		summaries_find(&offline_comparison->sides[1].summaries, offline_comparison->metric);
	const char *name = offline_comparison->metric;
	bool is_large = !(fabs(b->change) < offline_comparison->threshold);
	const char *verdict = "not notable";
	if (b->is_notable)
		verdict = "notable, but no verdict";
	else if (is_large)
		verdict = "not notable, as the runs overlap";
	AUTO_FREE char *line = string_format(
		"B's %s is %s %s than A's (%s against %s; %s and %zu): %s",
		string_equal(name, METRIC_DEFAULT) ? "frame time" : name,
		isfinite(b->change) ? format_percent(fabs(b->change)).text : "far",
		b->change < 0 ? "lower" : "higher", metric_format(name, b->median).text,
		metric_format(name, a->median).text, format_count(b->count, "run").text, a->count, verdict);
	page_gap(page);
	page_statement(page, b->is_notable ? TONE_DOUBTFUL : TONE_STRONG, line);
	page_slot(page, SLOT_ANSWER);
}

static void add_side(struct page *page, const struct summary *summary)
{
	page_cell(page, "%s", metric_format(summary->name, summary->median).text);
	page_cell(page, "%s%s%s", summary->count > 1 ? metric_format(summary->name, summary->min).text : "",
	          summary->count > 1 ? " to " : "",
	          summary->count > 1 ? metric_format(summary->name, summary->max).text : "");
}

static void add_metrics(struct page *page, const struct offline_comparison *offline_comparison)
{
	static const char *const usual[] = {METRIC_FRAMES_FPS, METRIC_FRAMES_LOW1_FPS,
	                                    METRIC_FRAMES_INTERVAL_P99_NS, METRIC_FRAMES_HITCHES};
	const struct summaries *ours = &offline_comparison->sides[1].summaries;
	size_t rows = 0;
	struct changes changes = {0};
	changes_add_notable(&changes, ours->items, ours->count);
	page_heading(page, 2, "Metrics");
	page_table_begin(page, "lrrrrrl");
	page_cells(page, (const char *const[]){"metric", "A", "range", "B", "range", "change", "", NULL});
	for (const struct summary *summary = ours->items; summary < ours->items + ours->count; summary++) {
		bool is_usual = metric_is_main(summary->name) ||
		                strings_contain(&(struct strings){(char **)usual, ARRAY_LENGTH(usual)},
		                                summary->name);
		if (isnan(summary->baseline_median))
			continue;
		bool is_wanted =
			!page_is_brief(page) || string_equal(summary->name, offline_comparison->metric);
		AUTO_FREE char *label = changes_label_of_summary(&changes, summary);
		if (!is_wanted &&
		    (!(is_usual || (summary->is_notable && label)) || rows++ >= MAX_TERMINAL_ROWS))
			continue;
		page_cell(page, "%s", label && page_is_brief(page) ? label : summary->name);
		add_side(page, summaries_find(&offline_comparison->sides[0].summaries, summary->name));
		add_side(page, summary);
		page_cells(page,
		           (const char *const[]){
				   isfinite(summary->change) ? format_signed_percent(summary->change).text
							     : "from 0",
				   summary->is_notable && (label || page->is_verbose) ? "notable" : "",
				   NULL});
	}
	page_table_end(page);
	changes_finish(&changes);
	if (rows > MAX_TERMINAL_ROWS)
		page_line(page, TONE_FAINT, "  and %zu more, with -v", rows - MAX_TERMINAL_ROWS);
}

void offline_comparison_report(struct page *page, const struct offline_comparison *offline_comparison)
{
	page_heading(page, 1, "framelab compare");
	for (size_t side = 0; side < 2; side++) {
		AUTO_FREE char *paths = strings_join(&offline_comparison->sides[side].paths, ", ");
		AUTO_FREE char *tools = strings_join(&offline_comparison->sides[side].tools, ", ");
		page_line(page, TONE_PLAIN, "%s: %s (%s)", side ? "B" : "A", paths, tools);
	}
	if (page_is_document(page)) {
		add_answer(page, offline_comparison);
		page_findings(page, &offline_comparison->findings);
		page_slot(page, SLOT_CHARTS);
	}
	add_metrics(page, offline_comparison);
	if (!page_is_document(page)) {
		page_findings(page, &offline_comparison->findings);
		add_answer(page, offline_comparison);
	}
}
