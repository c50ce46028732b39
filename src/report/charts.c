#include "report/charts.h"

#include <math.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "stats/summary.h"

enum {
	EIGHTHS = 8,
	BINS = 10,
	LABEL_COLUMNS = 9,
	LEGEND_COLUMNS = 36
};

const char *const chart_heights[EIGHTHS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

char *chart_sparkline(const double *intervals_ns, size_t count, size_t columns)
{
	struct text line = {0};
	double slowest_ns = 1;
	for (size_t i = 0; i < count; i++)
		slowest_ns = MAX(slowest_ns, intervals_ns[i]);
	columns = MIN(columns, count);
	text_add(&line, "  ");
	for (size_t column = 0; column < columns; column++) {
		double worst_ns = 0;
		for (size_t i = column * count / columns; i < (column + 1) * count / columns; i++)
			worst_ns = MAX(worst_ns, intervals_ns[i]);
		/* From zero, so that a steady run looks steady. */
		text_add(&line, chart_heights[(size_t)fmax(ceil(worst_ns / slowest_ns * EIGHTHS) - 1, 0)]);
	}
	text_printf(&line, "  0 to %s\n", format_duration(slowest_ns).text);
	return text_take(&line);
}

static void add_label(struct text *lines, double ns)
{
	struct formatted label = format_duration(ns);
	text_repeat(lines, " ", LABEL_COLUMNS - MIN(escape_width(label.text), LABEL_COLUMNS));
	text_add(lines, label.text);
}

static void add_bar(struct text *lines, size_t count, size_t max, size_t columns)
{
	static const char *const parts[EIGHTHS] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
	size_t eighths = (count * columns * EIGHTHS + max - 1) / max;
	text_add(lines, "  ");
	text_repeat(lines, "█", eighths / EIGHTHS);
	text_printf(lines, "%s%s%zu\n", parts[eighths % EIGHTHS], count ? " " : "", count);
}

char *chart_histogram(double *intervals_ns, size_t count, size_t columns)
{
	struct text lines = {0};
	size_t counts[BINS + 1] = {0};
	size_t max = 1;
	double ends_ns[2];
	summary_select_all(intervals_ns, count, (const unsigned[]){0, 1000}, ARRAY_LENGTH(ends_ns), ends_ns);
	/* What is slower has a row of its own. */
	double high_ns = summary_upper_fence(intervals_ns, count);
	double low_ns = ends_ns[0];
	size_t bins = high_ns > low_ns ? BINS : 1;
	double step_ns = (high_ns - low_ns) / (double)bins;
	for (size_t i = 0; i < count; i++) {
		size_t bin = step_ns > 0
		                     ? (size_t)fmin((intervals_ns[i] - low_ns) / step_ns, (double)bins - 1)
		                     : 0;
		size_t *counted = &counts[intervals_ns[i] > high_ns ? bins : bin];
		++*counted;
		max = MAX(max, *counted);
	}
	for (size_t bin = 0; bin < bins + (counts[bins] > 0); bin++) {
		add_label(&lines, low_ns + step_ns * (double)bin);
		text_add(&lines, " to");
		add_label(&lines, bin < bins ? low_ns + step_ns * (double)(bin + 1) : ends_ns[1]);
		add_bar(&lines, counts[bin], max, columns > LEGEND_COLUMNS ? columns - LEGEND_COLUMNS : 1);
	}
	return text_take(&lines);
}
