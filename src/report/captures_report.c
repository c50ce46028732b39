#include "report/captures_report.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"

enum {
	BRIEF_ROWS = 8, /* of each event */
	BRIEF_WORST_FRAMES = 2,
	BRIEF_COUNTERS = 4
};

static void add_figure(struct printer *printer, const char *name, double value)
{
	printer_cell(printer, "%s", isnan(value) ? "" : metric_format(name, value).text);
}

static void add_place(struct printer *printer, const char *name, uint64_t number, uint64_t frame,
                      double at_ns)
{
	printer_cell(printer, "%s #%" PRIu64, name, number);
	printer_cell(printer, "%.2f s", at_ns / 1e9);
	printer_cell(printer, "%.0" PRIu64, frame);
}

static void end_table(struct printer *printer, size_t hidden)
{
	printer_table_end(printer);
	if (hidden > 0)
		printer_line(printer, TONE_FAINT, "  and %zu more, with --verbose", hidden);
}

static void add_occurrence(struct printer *printer, const struct occurrence *occurrence, bool is_verbose)
{
	static const char *const columns[] = {METRIC_FRAMES_INTERVAL_MEDIAN_NS, METRIC_FRAMES_INTERVAL_P95_NS,
	                                      METRIC_FRAMES_INTERVAL_P99_NS};
	double frames = metrics_value(&occurrence->metrics, METRIC_FRAMES_COUNT);
	struct text worst = {0};
	add_place(printer, occurrence->event, occurrence->number, occurrence->frame, occurrence->at_ns);
	printer_cell(printer, "%s%.0f", occurrence->is_cut ? "(cut) " : "", isnan(frames) ? 0 : frames);
	for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
		add_figure(printer, columns[i], metrics_value(&occurrence->metrics, columns[i]));
	for (size_t i = 0; i < occurrence->worst_count && (is_verbose || i < BRIEF_WORST_FRAMES); i++)
		text_printf(&worst, "%s%" PRIu64 ": %s", i ? ", " : "", occurrence->worst[i].number,
		            format_duration(occurrence->worst[i].interval_ns).text);
	printer_cell(printer, "%s", text_string(&worst));
	text_finish(&worst);
}

static void add_occurrences(struct printer *printer, const struct captures *captures, bool is_verbose)
{
	size_t hidden = 0;
	printer_gap(printer);
	printer_table_begin(printer, "lrrrrrrl");
	printer_cells(printer, (const char *const[]){"around", "at", "frame", "frames", "median", "p95",
	                                             "p99", "worst frames", NULL});
	for (size_t i = 0; i < captures->occurrence_count; i++) {
		if (is_verbose || captures->occurrences[i].number <= BRIEF_ROWS)
			add_occurrence(printer, &captures->occurrences[i], is_verbose);
		else
			hidden++;
	}
	end_table(printer, hidden);
}

static void add_visit(struct printer *printer, const struct visit *visit, bool is_verbose)
{
	struct text counters = {0};
	add_place(printer, visit->checkpoint, visit->number, visit->frame, visit->at_ns);
	add_figure(printer, "_bytes", visit->memory_bytes);
	add_figure(printer, "", visit->descriptors);
	for (size_t i = 0; i < visit->counters.count && (is_verbose || i < BRIEF_COUNTERS); i++) {
		const struct metric *counter = &visit->counters.items[i];
		text_printf(&counters, "%s%s %s", i ? ", " : "", counter->name,
		            metric_format(counter->name, counter->value).text);
	}
	printer_cell(printer, "%s", text_string(&counters));
	text_finish(&counters);
}

static void add_visits(struct printer *printer, const struct captures *captures, bool is_verbose)
{
	size_t hidden = 0;
	printer_gap(printer);
	printer_table_begin(printer, "lrrrrl");
	printer_cells(printer,
	              (const char *const[]){
			      "checkpoint", "at", "frame", "memory", "descriptors",
			      captures->visits[captures->visit_count - 1].counters.count ? "counters" : "",
			      NULL});
	for (size_t i = 0; i < captures->visit_count; i++) {
		bool is_last = i + 1 == captures->visit_count || captures->visits[i + 1].number == 1;
		if (is_verbose || is_last || captures->visits[i].number < BRIEF_ROWS)
			add_visit(printer, &captures->visits[i], is_verbose);
		else
			hidden++;
	}
	end_table(printer, hidden);
}

void captures_report(struct printer *printer, const struct captures *captures, bool is_verbose)
{
	if (captures->occurrence_count > 0)
		add_occurrences(printer, captures, is_verbose);
	if (captures->visit_count > 0)
		add_visits(printer, captures, is_verbose);
	if (captures->screenshot_count == 0)
		return;
	printer_gap(printer);
	if (captures->screenshot_count == 1)
		printer_line(printer, TONE_PLAIN, "Screenshot: %s", captures->screenshots[0].file);
	else
		printer_line(printer, TONE_PLAIN, "Screenshots: %s and %zu more",
		             captures->screenshots[0].file, captures->screenshot_count - 1);
}
