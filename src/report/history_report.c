#include "report/history_report.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/metrics.h"
#include "report/charts.h"

/* A series that strays less than this draws a flat line. */
#define MIN_DRAWN_RANGE 0.1

enum {
	MIN_REPORTS_FOR_A_STEP = 6,
	LINE_COLUMNS = 24,
	SHOWN_TRENDS = 12,
	MAX_TERMINAL_CHANGES = 10,
	MAX_DOCUMENT_CHANGES = 50
};

char *night_label(const struct night *night)
{
	return night->commit ? string_format("%.10s %.10s", night->started, night->commit)
	                     : string_format("%.10s", night->started);
}

/* Steps are one change if they lie between the same reports. The ends of a creep are only estimates. */
static char *context_of(const struct series *series, const struct history_change *change)
{
	size_t night = change->is_step ? series->nights[change->last] : SIZE_MAX;
	return string_format("%s\n%s\n%zu", series->lane, series->scenario, night);
}

void history_find_changes(const struct history *history, struct changes *changes)
{
	for (size_t s = 0; s < history->series_count; s++) {
		const struct series *series = &history->series[s];
		for (size_t i = 0; i < series->history_change_count; i++) {
			const struct history_change *change = &series->history_changes[i];
			AUTO_FREE char *context = context_of(series, change);
			changes_add(changes, series->metric, change->after - change->before, context);
		}
	}
}

/* NULL where another series stands for that change. */
static char *label_of(const struct changes *changes, const struct series *series,
                      const struct history_change *change)
{
	AUTO_FREE char *context = context_of(series, change);
	return changes_label(changes, series->metric, change->after - change->before, context);
}

char *history_headline(const struct history *history)
{
	struct changes changes = {0};
	size_t counts[2] = {0};
	history_find_changes(history, &changes);
	for (size_t s = 0; s < history->series_count; s++) {
		const struct series *series = &history->series[s];
		for (size_t i = 0; i < series->history_change_count; i++) {
			AUTO_FREE char *label = label_of(&changes, series, &series->history_changes[i]);
			counts[series->history_changes[i].is_step] += label != NULL;
		}
	}
	changes_finish(&changes);
	size_t longest = 0;
	for (size_t i = 0; i < history->series_count; i++)
		longest = MAX(longest, history->series[i].count);
	if (counts[0] + counts[1] == 0 && longest < MIN_REPORTS_FOR_A_STEP)
		return string_format("Too few reports to find a change: a step needs three on each side, and "
		                     "the longest series has %zu.",
		                     longest);
	if (counts[0] + counts[1] == 0)
		return string_format("No change point or creep of %g%% or more in %zu series.",
		                     history->threshold * 100, history->series_count);
	return string_format(
		"%s and %s of %g%% or more in %zu series.", format_count(counts[1], "change point").text,
		format_count(counts[0], "creep").text, history->threshold * 100, history->series_count);
}

static char *draw(const struct series *series)
{
	double means[LINE_COLUMNS] = {0};
	size_t columns = MIN(series->count, LINE_COLUMNS);
	double low = INFINITY;
	double high = -INFINITY;
	struct text line = {0};
	for (size_t column = 0; column < columns; column++) {
		size_t first = column * series->count / columns;
		size_t end = (column + 1) * series->count / columns;
		for (size_t i = first; i < end; i++)
			means[column] += series->values[i] / (double)(end - first);
		low = fmin(low, means[column]);
		high = fmax(high, means[column]);
	}
	double range = fmax(high - low, fabs(high) * MIN_DRAWN_RANGE);
	for (size_t column = 0; column < columns; column++)
		text_add(&line, chart_heights[(size_t)fmin(fmax((means[column] - low) / range * 8, 0), 7)]);
	return text_take(&line);
}

static void add_history_change(struct printer *printer, const struct history *history,
                               const struct series *series, const struct history_change *history_change,
                               const char *label)
{
	AUTO_FREE char *from = night_label(&history->nights[series->nights[history_change->first]]);
	AUTO_FREE char *to = night_label(&history->nights[series->nights[history_change->last]]);
	enum direction direction = metric_direction(series->metric);
	double change = history_change_change(history_change);
	printer_cells(printer,
	              (const char *const[]){series->lane, series->scenario, label,
	                                    history_change->is_step ? "step" : "creep",
	                                    isfinite(change) ? format_signed_percent(change).text : "from 0",
	                                    NULL});
	const char *meaning = "better";
	if (direction == DIRECTION_UNKNOWN)
		meaning = "";
	else if ((change > 0) == (direction == LOWER_IS_BETTER))
		meaning = "worse";
	printer_cell(printer, "%s%s", meaning, history_change->has_new_setup ? " (new set-up)" : "");
	printer_cells(printer, (const char *const[]){from, to, NULL});
}

static void add_history_changes(struct printer *printer, const struct history *history,
                                const struct changes *changes, bool shows_all)
{
	size_t max = printer_is_document(printer) ? MAX_DOCUMENT_CHANGES : MAX_TERMINAL_CHANGES;
	size_t count = 0;
	for (size_t s = 0; s < history->series_count; s++) {
		const struct series *series = &history->series[s];
		for (size_t i = 0; i < series->history_change_count; i++) {
			const struct history_change *change = &series->history_changes[i];
			AUTO_FREE char *label =
				shows_all ? string_copy(series->metric) : label_of(changes, series, change);
			if (!label)
				continue;
			if (count == 0) {
				printer_heading(printer, 2, "What moved");
				printer_table_begin(printer, "llllrlll");
				printer_cells(printer, (const char *const[]){
							       "lane", "scenario", "metric", "", "change", "",
							       "from date, commit", "to date, commit", NULL});
			}
			if (count++ < max || shows_all)
				add_history_change(printer, history, series, change, label);
		}
	}
	if (count > 0)
		printer_table_end(printer);
	if (count > max && !shows_all)
		printer_line(printer, TONE_FAINT, "  and %zu more", count - max);
}

int series_rank(const struct changes *changes, const struct series *series)
{
	for (size_t i = 0; i < series->history_change_count; i++) {
		AUTO_FREE char *label = label_of(changes, series, &series->history_changes[i]);
		if (label)
			return 0;
	}
	return metric_is_main(series->metric) ? 1 : 2;
}

static void add_trends(struct printer *printer, const struct changes *changes, const struct series *first,
                       const struct series *end, bool shows_all)
{
	size_t shown = 0;
	printer_gap(printer);
	printer_table_begin(printer, "llrlrr");
	printer_cells(printer, (const char *const[]){"scenario", "metric", "reports", "trend", "first",
	                                             "latest", NULL});
	for (int rank = 0; rank <= 1 + (shows_all || shown == 0); rank++) {
		for (const struct series *series = first; series < end && (shows_all || shown < SHOWN_TRENDS);
		     series++) {
			if (series_rank(changes, series) != rank)
				continue;
			AUTO_FREE char *line = draw(series);
			printer_cells(
				printer,
				(const char *const[]){
					series->scenario, series->metric,
					format_number((double)series->count).text, line,
					metric_format(series->metric, series->values[0]).text,
					metric_format(series->metric, series->values[series->count - 1]).text,
					NULL});
			shown++;
		}
	}
	printer_table_end(printer);
	if (shown < (size_t)(end - first))
		printer_line(printer, TONE_FAINT, "  and %zu more series: see --all, --scenario and --metric",
		             (size_t)(end - first) - shown);
}

void history_report(struct printer *printer, const struct history *history, bool shows_all)
{
	AUTO_FREE char *headline = history_headline(history);
	printer_heading(printer, 1, "framelab history");
	if (printer_is_document(printer))
		printer_statement(printer, TONE_STRONG, headline);
	struct changes changes = {0};
	history_find_changes(history, &changes);
	add_history_changes(printer, history, &changes, shows_all);
	printer_slot(printer, SLOT_CHARTS);
	for (size_t first = 0, end = 0; first < history->series_count; first = end) {
		while (end < history->series_count &&
		       string_equal(history->series[end].lane, history->series[first].lane))
			end++;
		AUTO_FREE char *title = string_format("Lane %s", history->series[first].lane);
		printer_heading(printer, 2, title);
		if (!printer_is_document(printer)) {
			printer_gap(printer);
			printer_line(printer, TONE_STRONG, "%s", title);
		}
		add_trends(printer, &changes, history->series + first, history->series + end, shows_all);
	}
	changes_finish(&changes);
	printer_gap(printer);
	if (!printer_is_document(printer))
		printer_statement(printer, TONE_STRONG, headline);
	printer_line(printer, TONE_FAINT,
	             "These figures were measured at different times, so the host may have moved them. "
	             "`framelab bisect` or `ab --git` gives a verdict.");
}
