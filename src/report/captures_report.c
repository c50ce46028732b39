#include "report/captures_report.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"

enum {
	BRIEF_ROWS = 8, /* of each event */
	BRIEF_WORST_FRAMES = 2,
	BRIEF_COUNTERS = 4
};

static void add_figure(struct page *page, const char *name, double value)
{
	page_cell(page, "%s", isnan(value) ? "" : metric_format(name, value).text);
}

static void add_place(struct page *page, const char *name, uint64_t number, uint64_t frame, double at_ns)
{
	page_cell(page, "%s #%" PRIu64, name, number);
	page_cell(page, "%.2f s", at_ns / 1e9);
	page_cell(page, "%.0" PRIu64, frame);
}

static void end_table(struct page *page, size_t hidden)
{
	page_table_end(page);
	if (hidden > 0)
		page_line(page, TONE_FAINT, "  and %zu more, with --verbose", hidden);
}

static void add_occurrence(struct page *page, const struct occurrence *occurrence, bool is_verbose)
{
	static const char *const columns[] = {METRIC_FRAMES_INTERVAL_MEDIAN_NS, METRIC_FRAMES_INTERVAL_P95_NS,
	                                      METRIC_FRAMES_INTERVAL_P99_NS};
	double frames = metrics_value(&occurrence->metrics, METRIC_FRAMES_COUNT);
	struct text worst = {0};
	add_place(page, occurrence->event, occurrence->number, occurrence->frame, occurrence->at_ns);
	page_cell(page, "%s%.0f", occurrence->is_cut ? "(cut) " : "", isnan(frames) ? 0 : frames);
	for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
		add_figure(page, columns[i], metrics_value(&occurrence->metrics, columns[i]));
	for (size_t i = 0; i < occurrence->worst_count && (is_verbose || i < BRIEF_WORST_FRAMES); i++)
		text_printf(&worst, "%s%" PRIu64 ": %s", i ? ", " : "", occurrence->worst[i].number,
		            format_duration(occurrence->worst[i].interval_ns).text);
	page_cell(page, "%s", text_string(&worst));
	text_finish(&worst);
}

static void add_occurrences(struct page *page, const struct captures *captures, bool is_verbose)
{
	size_t hidden = 0;
	page_gap(page);
	page_table_begin(page, "lrrrrrrl");
	page_cells(page, (const char *const[]){"around", "at", "frame", "frames", "median", "p95", "p99",
	                                       "worst frames", NULL});
	for (size_t i = 0; i < captures->occurrence_count; i++) {
		if (is_verbose || captures->occurrences[i].number <= BRIEF_ROWS)
			add_occurrence(page, &captures->occurrences[i], is_verbose);
		else
			hidden++;
	}
	end_table(page, hidden);
}

static void add_visit(struct page *page, const struct visit *visit, bool is_verbose)
{
	struct text counters = {0};
	add_place(page, visit->checkpoint, visit->number, visit->frame, visit->at_ns);
	add_figure(page, "_bytes", visit->memory_bytes);
	add_figure(page, "", visit->descriptors);
	for (size_t i = 0; i < visit->counters.count && (is_verbose || i < BRIEF_COUNTERS); i++) {
		const struct metric *counter = &visit->counters.items[i];
		text_printf(&counters, "%s%s %s", i ? ", " : "", counter->name,
		            metric_format(counter->name, counter->value).text);
	}
	page_cell(page, "%s", text_string(&counters));
	text_finish(&counters);
}

static void add_visits(struct page *page, const struct captures *captures, bool is_verbose)
{
	size_t hidden = 0;
	page_gap(page);
	page_table_begin(page, "lrrrrl");
	page_cells(page, (const char *const[]){
				 "checkpoint", "at", "frame", "memory", "descriptors",
				 captures->visits[captures->visit_count - 1].counters.count ? "counters" : "",
				 NULL});
	for (size_t i = 0; i < captures->visit_count; i++) {
		bool is_last = i + 1 == captures->visit_count || captures->visits[i + 1].number == 1;
		if (is_verbose || is_last || captures->visits[i].number < BRIEF_ROWS)
			add_visit(page, &captures->visits[i], is_verbose);
		else
			hidden++;
	}
	end_table(page, hidden);
}

void captures_report(struct page *page, const struct captures *captures, bool is_verbose)
{
	if (captures->occurrence_count > 0)
		add_occurrences(page, captures, is_verbose);
	if (captures->visit_count > 0)
		add_visits(page, captures, is_verbose);
	if (captures->screenshot_count == 0)
		return;
	page_gap(page);
	if (captures->screenshot_count == 1)
		page_line(page, TONE_PLAIN, "Screenshot: %s", captures->screenshots[0].file);
	else
		page_line(page, TONE_PLAIN, "Screenshots: %s and %zu more", captures->screenshots[0].file,
		          captures->screenshot_count - 1);
}
