#include "report/run_report.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/words.h"
#include "report/charts.h"

enum {
	CHART_COLUMNS = 80,
	SPARKLINE_LEGEND_COLUMNS = 18,
	LEAST_CHART_COLUMNS = 40
};

static void add_headline(struct page *page, const struct run_result *result)
{
	static const enum tone tones[] = {TONE_GOOD, TONE_DOUBTFUL, TONE_BAD};
	const struct metrics *metrics = &result->metrics;
	enum severity status = findings_status(&result->findings);
	double fps = metrics_value(metrics, "frames/fps");
	AUTO_FREE char *line =
		isnan(fps)
			? string_format("No frames were measured: %s", status_name(status))
			: string_format("%s fps, %s a frame, over %.0f frames: %s", format_number(fps).text,
	                                format_duration(metrics_value(metrics, METRIC_DEFAULT)).text,
	                                metrics_value(metrics, "frames/count"), status_name(status));
	page_statement(page, tones[status], line);
}

static void add_setting(struct page *page, const struct run_result *result)
{
	const struct surface *surface = run_result_surface(result);
	struct strings parts = {0};
	const char *const words[] = {surface->renderer, surface->driver, surface->api_version, surface->api};
	for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
		if (words[i])
			strings_add(&parts, words[i]);
	}
	if (surface->width)
		strings_add_owned(&parts, string_format("%ux%u", surface->width, surface->height));
	if (surface->present_mode)
		strings_add(&parts, surface->present_mode);
	else if (surface->has_swap_interval)
		strings_add_owned(&parts, string_format("swap interval %d", surface->swap_interval));
	AUTO_FREE char *line = strings_join(&parts, ", ");
	if (*line)
		page_line(page, TONE_PLAIN, "%s", line);
	strings_finish(&parts);
}

static void add_distributions(struct page *page, const struct metrics *metrics)
{
	static const char *const ranks[] = {"mean", "median", "p95", "p99", "p99.9", "max"};
	static const struct {
		const char *family, *title;
	} rows[] = {{"interval", "frame time"}, {"cpu", "thread CPU"}, {"present", "in present"}};
	if (isnan(metrics_value(metrics, METRIC_DEFAULT)))
		return;
	page_gap(page);
	page_table_begin(page, "lrrrrrr");
	page_cell(page, "%s", "");
	for (size_t i = 0; i < ARRAY_LENGTH(ranks); i++)
		page_cell(page, "%s", ranks[i]);
	for (size_t row = 0; row < ARRAY_LENGTH(rows); row++) {
		AUTO_FREE char *probe = string_format("frames/%s_mean_ns", rows[row].family);
		if (isnan(metrics_value(metrics, probe)))
			continue;
		page_cell(page, "%s", rows[row].title);
		for (size_t i = 0; i < ARRAY_LENGTH(ranks); i++) {
			AUTO_FREE char *name = string_format("frames/%s_%s_ns", rows[row].family, ranks[i]);
			double value = metrics_value(metrics, name);
			page_cell(page, "%s", isnan(value) ? "" : format_duration(value).text);
		}
	}
	page_table_end(page);
}

/* A list of these ends with a zeroed one. */
struct figure {
	const char *metric, *before, *after;
};

static void add_figures(struct page *page, const struct metrics *metrics, const char *title,
                        const struct figure *figures)
{
	struct text line = {0};
	for (const struct figure *figure = figures; figure->metric; figure++) {
		double value = 0;
		if (metrics_get(metrics, figure->metric, &value))
			text_printf(&line, "%s%s%s%s", line.length ? ", " : "", figure->before,
			            metric_format(figure->metric, value).text, figure->after);
	}
	if (line.length)
		page_line(page, TONE_PLAIN, "  %s: %s", title, text_string(&line));
	text_finish(&line);
}

static void add_all_figures(struct page *page, const struct metrics *metrics)
{
	static const struct figure pacing[] = {
		{"frames/low1_fps", "1% low ", " fps"},
		{"frames/low0.1_fps", "0.1% low ", " fps"},
		{"frames/hitches", "hitches ", ""},
		{0},
	};
	static const struct figure process[] = {
		{"process/wall_ns", "ran ", ""},
		{"process/cpu_ns", "CPU ", ""},
		{"process/peak_rss_bytes", "peak memory ", ""},
		{0},
	};
	page_gap(page);
	add_figures(page, metrics, "Pacing", pacing);
	add_figures(page, metrics, "Process", process);
}

static void add_charts(struct page *page, const struct frame_window *window, double *intervals_ns)
{
	size_t columns =
		page->width ? MAX(MIN(page->width, CHART_COLUMNS), LEAST_CHART_COLUMNS) : CHART_COLUMNS;
	if (window->count == 0)
		return;
	AUTO_FREE char *sparkline =
		chart_sparkline(intervals_ns, window->count, columns - SPARKLINE_LEGEND_COLUMNS);
	AUTO_FREE char *histogram = chart_histogram(intervals_ns, window->count, columns);
	page_gap(page);
	page_line(page, TONE_FAINT, "Frame times in order, after a warm-up of %s:",
	          format_count(window->warmup_frames, "frame").text);
	page_picture(page, sparkline);
	page_gap(page);
	page_picture(page, histogram);
}

void run_report(struct page *page, const struct run_result *result, double *intervals_ns, const char *folder)
{
	AUTO_FREE char *command = words_join(&result->identity.command);
	page_statement(page, TONE_STRONG, command);
	add_setting(page, result);
	add_distributions(page, &result->metrics);
	add_all_figures(page, &result->metrics);
	add_charts(page, &result->window, intervals_ns);
	page_findings(page, &result->findings);
	page_gap(page);
	add_headline(page, result);
	if (folder) {
		AUTO_FREE char *line = string_format("Results: %s", folder);
		page_statement(page, TONE_PLAIN, line);
	}
}
