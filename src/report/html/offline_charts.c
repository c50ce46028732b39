/* The charts of figures from different suite runs: compare, a suite against its baseline, and the history. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/metrics.h"
#include "report/changes.h"
#include "report/history_report.h"
#include "report/html/plot.h"
#include "report/html/result_charts.h"

enum {
	MAX_ROWS = 24,
	MAX_OTHER_ROWS = 8,
	MAX_PLOTS = 40,
	DATE_TICKS = 4
};

static void add_change(struct forest *forest, const char *label, const struct summary *summary)
{
	double size = fabs(summary->baseline_median);
	if (!isfinite(summary->change) || size == 0)
		return;
	AUTO_FREE char *words = string_format("%s%s", format_signed_percent(summary->change).text,
	                                      summary->is_notable ? " notable" : "");
	forest_add(forest, label, words, summary->is_notable ? TONE_DOUBTFUL : TONE_PLAIN, summary->change,
	           (summary->min - summary->baseline_median) / size,
	           (summary->max - summary->baseline_median) / size);
}

static void add_runs(struct plot *plot, const char *name, const struct summary *summary)
{
	struct plot_line *line = plot_add_line(plot, name, plot->line_count, STYLE_DOTS);
	for (size_t i = 0; i < summary->count; i++) {
		plot_add_point(line, (double)i + 1, summary->samples[i]);
		strings_add_owned(&line->labels, string_format("run %zu", i + 1));
		if (i == plot->tick_count && summary->count <= 10)
			plot_add_tick(plot, (double)i + 1, format_number((double)i + 1).text);
	}
}

void offline_charts(struct printer *printer, const struct offline_comparison *offline_comparison)
{
	const struct summaries *ours = &offline_comparison->sides[1].summaries;
	const struct summary *chosen = summaries_find(ours, offline_comparison->metric);
	AUTO_FREE char *note =
		string_format("The bar is the range of B's runs, which is no confidence interval. Outside "
	                      "the grey band of ±%g%%, a change can be notable.",
	                      offline_comparison->threshold * 100);
	struct forest forest = {.x_title = "Change of B against A's median",
	                        .note = note,
	                        .threshold = offline_comparison->threshold};
	struct plot plot = {.title = offline_comparison->metric,
	                    .y_like = offline_comparison->metric,
	                    .x_title = "Run, in the order that they were given"};
	add_change(&forest, chosen->name, chosen);
	for (size_t i = 0; i < ours->count && forest.count < MAX_OTHER_ROWS; i++) {
		if (&ours->items[i] != chosen &&
		    (metric_is_main(ours->items[i].name) ||
		     string_equal(ours->items[i].name, METRIC_FRAMES_INTERVAL_P99_NS)))
			add_change(&forest, ours->items[i].name, &ours->items[i]);
	}
	forest_draw(&printer->slots[SLOT_ANSWER], &forest);
	const struct summary *baseline =
		summaries_find(&offline_comparison->sides[0].summaries, offline_comparison->metric);
	if (chosen->count + baseline->count == 2)
		return;
	add_runs(&plot, "A", baseline);
	add_runs(&plot, "B", chosen);
	text_add(&printer->slots[SLOT_CHARTS], "<h2>Run by run</h2>\n");
	plot_draw(&printer->slots[SLOT_CHARTS], &plot);
}

void suite_charts(struct printer *printer, const struct suite_report *report)
{
	struct forest forest = {
		.x_title = "Change against the baseline",
		.note = "What is notable, and each scenario's main metric. The bar is the range of "
			"this report's runs; the grey band is ±10%.",
		.threshold = NOTABLE_CHANGE};
	struct text plots = {0};
	for (size_t s = 0; s < report->scenario_count * 2; s++) {
		bool is_first_pass = s < report->scenario_count;
		const struct scenario_result *scenario =
			&report->scenarios[is_first_pass ? s : s - report->scenario_count];
		const struct summary *main = scenario_main_summary(scenario);
		struct changes changes = {0};
		changes_add_notable(&changes, scenario->summaries, scenario->summary_count);
		for (size_t i = 0; i < scenario->summary_count && forest.count < MAX_ROWS; i++) {
			const struct summary *summary = &scenario->summaries[i];
			AUTO_FREE char *name = changes_label_of_summary(&changes, summary);
			if (!name)
				continue;
			AUTO_FREE char *label = string_format("%s: %s", scenario->id, name);
			if (is_first_pass ? summary->is_notable : summary == main && !summary->is_notable)
				add_change(&forest, label, summary);
		}
		changes_finish(&changes);
		if (!main || main->count < 2 || s >= MIN(report->scenario_count, MAX_PLOTS))
			continue;
		AUTO_FREE char *title = string_format("%s: %s", scenario->id, main->name);
		struct plot plot = {.title = title, .y_like = main->name, .x_title = "Run", .is_low = true};
		add_runs(&plot, NULL, main);
		plot_draw(&plots, &plot);
	}
	forest_draw(&printer->slots[SLOT_ANSWER], &forest);
	if (plots.length > 0)
		text_printf(&printer->slots[SLOT_CHARTS], "<h2>Run by run</h2>\n<div class=pair>%s</div>\n",
		            plots.data);
	text_finish(&plots);
}

static void draw_series(struct text *html, const struct history *history, const struct series *series)
{
	AUTO_FREE char *title = string_format("%s, %s: %s", series->lane, series->scenario, series->metric);
	struct plot plot = {.title = title, .y_like = series->metric, .x_title = "Report, by date"};
	struct plot_line *line = plot_add_line(&plot, NULL, 0, STYLE_DOTS);
	for (size_t i = 0; i < series->count; i++) {
		plot_add_point(line, (double)i, series->values[i]);
		strings_add_owned(&line->labels, night_label(&history->nights[series->nights[i]]));
	}
	for (size_t step = (series->count + DATE_TICKS - 2) / (DATE_TICKS - 1), i = step / 2;
	     i < series->count; i += step) {
		AUTO_FREE char *date = string_format("%.10s", history->nights[series->nights[i]].started);
		plot_add_tick(&plot, (double)i, date);
	}
	for (size_t i = 0; i < series->history_change_count; i++) {
		const struct history_change *history_change = &series->history_changes[i];
		double change = history_change_change(history_change);
		const char *commit = history_change->is_step
		                             ? history->nights[series->nights[history_change->last]].commit
		                             : NULL;
		double middle = (double)history_change->last - 0.5;
		AUTO_FREE char *label =
			string_format("%s %s%s%.8s", history_change->is_step ? "step" : "creep",
		                      isfinite(change) ? format_signed_percent(change).text : "from 0",
		                      commit ? " at " : "", commit ? commit : "");
		plot_add_band(&plot, history_change->is_step ? middle : (double)history_change->first,
		              history_change->is_step ? middle : (double)history_change->last, label);
	}
	plot_draw(html, &plot);
}

void history_charts(struct printer *printer, const struct history *history)
{
	struct text *html = &printer->slots[SLOT_CHARTS];
	struct changes changes = {0};
	size_t drawn = 0;
	history_find_changes(history, &changes);
	text_add(html, "<div class=pair>");
	/* Those that moved, then the main ones; or all, where they are few. */
	for (int rank = 0; rank < 2 + (history->series_count <= MAX_OTHER_ROWS); rank++) {
		for (size_t i = 0; i < history->series_count && drawn < MAX_PLOTS; i++) {
			if (series_rank(&changes, &history->series[i]) != rank)
				continue;
			draw_series(html, history, &history->series[i]);
			drawn++;
		}
	}
	text_add(html, "</div>\n");
	changes_finish(&changes);
}
