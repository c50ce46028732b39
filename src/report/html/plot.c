#include "report/html/plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"
#include "report/html/html.h"

/*
 * Where the highest point is this many times the usual one, a linear axis would flatten all but the spikes.
 */
#define LOG_RATIO 8
/* An axis that does not start at zero still spans this share of its values, so that noise stays small. */
#define MIN_SPAN 0.04

enum {
	SIDE = 1000, /* of the lines' own coordinates; page.js knows it too */
	MAX_DOTS = 120
};

struct axis {
	double scale; /* from a value to the number that is shown */
	const char *unit;
	double low, high; /* as shown */
	bool is_log;
};

struct plot_line *plot_add_line(struct plot *plot, const char *name, size_t colour, enum line_style style)
{
	struct plot_line *line = ARRAY_APPEND(plot->lines, plot->line_count);
	*line = (struct plot_line){
		.name = string_copy(name), .colour = colour % PLOT_COLOURS, .style = style};
	return line;
}

struct plot_point *plot_add_point(struct plot_line *line, double x, double y)
{
	if (!isfinite(x) || !isfinite(y))
		return NULL;
	struct plot_point *point = ARRAY_APPEND(line->points, line->count);
	*point = (struct plot_point){.x = x, .y = y, .low = y, .high = y};
	return point;
}

void plot_add_band(struct plot *plot, double from, double to, const char *label)
{
	*ARRAY_APPEND(plot->bands, plot->band_count) =
		(struct plot_band){.from = from, .to = to, .label = string_copy(label)};
}

void plot_add_tick(struct plot *plot, double at, const char *label)
{
	*ARRAY_APPEND(plot->ticks, plot->tick_count) =
		(struct plot_tick){.at = at, .label = string_copy(label)};
}

double plot_step(double range, double max_steps)
{
	double rough = range / max_steps;
	double power = pow(10, floor(log10(rough)));
	double factor = 10;
	if (rough <= power)
		factor = 1;
	else if (rough <= 2 * power)
		factor = 2;
	else if (rough <= 5 * power)
		factor = 5;
	return power * factor;
}

/* The axis gets the largest unit of which the usual value is at least a quarter. */
static struct axis axis_for(const char *like, double usual)
{
	static const struct {
		const char *part, *unit;
		double size;
	} units[] = {
		{"_ns", "ns", 1},
		{"_ns", "µs", 1e3},
		{"_ns", "ms", 1e6},
		{"_ns", "s", 1e9},
		{"_us", "µs", 1},
		{"_ms", "ms", 1},
		{"_s", "s", 1},
		{"_bytes", "B", 1},
		{"_bytes", "KiB", 0x1p10},
		{"_bytes", "MiB", 0x1p20},
		{"_bytes", "GiB", 0x1p30},
		{"_hz", "Hz", 1},
		{"_hz", "MHz", 1e6},
		{"_share", "%", 0.01},
		{"_w", "W", 1},
		{"_j", "mJ", 1e-3},
		{"_j", "J", 1},
		{"_c", "°C", 1},
		{"_cores", "cores", 1},
		{"fps", "fps", 1},
		{"_pixels", "pixels", 1},
		{"_pixels", "million pixels", 1e6},
		{"_per_second", "a second", 1},
		{"_per_second", "million a second", 1e6},
		{"per_frame", "a frame", 1},
		{"count", "count", 1},
		{"/samples", "count", 1},
		{"/hitches", "count", 1},
	};
	struct axis axis = {.scale = 1, .unit = ""};
	like = like && strstr(like, "/ns_per_") ? "_ns" : like;
	for (size_t i = 0; like && i < ARRAY_LENGTH(units); i++) {
		if (string_ends_with(like, units[i].part) &&
		    (!*axis.unit || fabs(usual) * 4 >= units[i].size))
			axis = (struct axis){.scale = 1 / units[i].size, .unit = units[i].unit};
	}
	return axis;
}

static double share_of(const struct axis *axis, double shown)
{
	return axis->is_log ? log(shown / axis->low) / log(axis->high / axis->low)
	                    : (shown - axis->low) / (axis->high - axis->low);
}

struct extent {
	double x_low, x_high, y_low, y_high;
	double usual; /* the geometric mean of y's sizes */
	size_t count;
};

static struct extent extent_of(const struct plot *plot)
{
	struct extent extent = {
		.x_low = INFINITY, .x_high = -INFINITY, .y_low = INFINITY, .y_high = -INFINITY};
	size_t sized = 0;
	for (const struct plot_line *line = plot->lines; line && line < plot->lines + plot->line_count;
	     line++) {
		for (const struct plot_point *point = line->points;
		     point && point < line->points + line->count; point++) {
			extent.x_low = fmin(extent.x_low, point->x);
			extent.x_high = fmax(extent.x_high, point->x);
			extent.y_low = fmin(extent.y_low, fmin(point->low, point->y));
			extent.y_high = fmax(extent.y_high, fmax(point->high, point->y));
			extent.count++;
			if (point->y != 0) {
				extent.usual += log(fabs(point->y));
				sized++;
			}
		}
	}
	extent.usual = sized ? exp(extent.usual / (double)sized) : 0;
	return extent;
}

static struct axis y_axis_of(const struct plot *plot, const struct extent *extent)
{
	struct axis axis = axis_for(plot->y_like, extent->usual);
	double low = (plot->limit > 0 ? fmin(extent->y_low, plot->limit) : extent->y_low) * axis.scale;
	double high = (plot->limit > 0 ? fmax(extent->y_high, plot->limit) : extent->y_high) * axis.scale;
	axis.is_log = plot->may_be_log && low > 0 && extent->y_high > extent->usual * LOG_RATIO;
	if (axis.is_log)
		return (struct axis){.scale = axis.scale,
		                     .unit = axis.unit,
		                     .low = low / 1.2,
		                     .high = high * 1.3,
		                     .is_log = true};
	double spare = fmax(fmax(fabs(low), fabs(high)) * MIN_SPAN - (high - low), 0) / 2;
	low = plot->is_from_zero ? fmin(low, 0) : low - spare;
	high = plot->is_from_zero ? high : high + spare;
	double step = plot_step(high > low ? high - low : 1, plot->is_low ? 2.5 : 5);
	axis.low = floor(low / step) * step;
	axis.high = fmax(ceil(high / step - 1e-9) * step, axis.low + step);
	return axis;
}

static struct axis x_axis_of(const struct plot *plot, const struct extent *extent)
{
	bool is_given = plot->x_high > plot->x_low;
	double margin = 1;
	if (is_given)
		margin = 0;
	else if (extent->x_high > extent->x_low)
		margin = (extent->x_high - extent->x_low) / 25;
	struct axis axis = {.scale = 1e-9, .unit = "s"};
	if (!plot->is_timed)
		axis = axis_for(plot->x_like, is_given ? plot->x_high : extent->x_high);
	axis.low = (is_given ? plot->x_low : extent->x_low - margin) * axis.scale;
	axis.high = (is_given ? plot->x_high : extent->x_high + margin) * axis.scale;
	return axis;
}

static void add_y_tick(struct text *html, const struct axis *axis, double value)
{
	double place = 100 - share_of(axis, value) * 100;
	text_printf(html,
	            "<line class=grid x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/><text x=-6 y=\"%.2f%%\" dy=4 "
	            "text-anchor=end>%.5g</text>",
	            place, place, place, value + 0.0);
}

static void add_linear_ticks(struct text *html, const struct plot *plot, const struct axis *axis)
{
	double step = plot_step(axis->high - axis->low, plot->is_low ? 3 : 7);
	double first = ceil(axis->low / step - 1e-9);
	for (int i = 0; i < 10 && (first + i) * step <= axis->high + step * 1e-9; i++)
		add_y_tick(html, axis, (first + i) * step);
}

/* Up to three decades have ticks at 1, 2 and 5. A longer axis has them at powers of ten. */
static void add_log_ticks(struct text *html, const struct axis *axis)
{
	static const int factors[] = {1, 2, 5};
	double decades = log10(axis->high / axis->low);
	int stride = decades > 3 ? 3 * (1 + (int)decades / 8) : 1;
	for (int i = 0; i < 3 * (decades + 2); i += stride) {
		int decade = i / 3;
		double value = pow(10, floor(log10(axis->low)) + decade) * factors[i % 3];
		if (value >= axis->low && value <= axis->high)
			add_y_tick(html, axis, value);
	}
}

static void add_x_tick(struct text *html, const struct axis *axis, double value, const char *label)
{
	text_printf(html,
	            "<svg x=\"%.2f%%\" overflow=visible><line class=grid y2=\"100%%\"/><text y=\"100%%\" "
	            "dy=16 text-anchor=middle>",
	            share_of(axis, value) * 100);
	html_text(html, label);
	text_add(html, "</text></svg>");
}

static void add_x_ticks(struct text *html, const struct plot *plot, const struct axis *axis)
{
	double step = plot_step(axis->high - axis->low, 8);
	text_add(html, "<g class=ticks>");
	for (size_t i = 0; i < plot->tick_count; i++)
		add_x_tick(html, axis, plot->ticks[i].at * axis->scale, plot->ticks[i].label);
	for (int i = 0; plot->tick_count == 0 && i < 10 && (ceil(axis->low / step) + i) * step <= axis->high;
	     i++) {
		AUTO_FREE char *label = string_format("%.8g", (ceil(axis->low / step) + i) * step + 0.0);
		add_x_tick(html, axis, (ceil(axis->low / step) + i) * step, label);
	}
	text_add(html, "</g><text x=\"50%\" y=\"100%\" dy=34 text-anchor=middle>");
	html_text(html, plot->x_title);
	text_printf(html, *axis->unit ? " (%s)</text>" : "%s</text>", axis->unit);
}

static void add_bands(struct text *html, const struct plot *plot, const struct axis *axis)
{
	for (const struct plot_band *band = plot->bands; band && band < plot->bands + plot->band_count;
	     band++) {
		double left = fmin(fmax(share_of(axis, band->from * axis->scale), 0), 1) * 100;
		double right = fmin(fmax(share_of(axis, band->to * axis->scale), 0), 1) * 100;
		if (band->to > band->from)
			text_printf(html,
			            "<svg x=\"%.3f%%\" width=\"%.3f%%\" data-span=\"%.12g %.12g\"><rect "
			            "class=band width=\"100%%\" height=\"100%%\" opacity=\"%s\"/><line "
			            "class=mark y2=\"100%%\"/><text x=5 y=14>",
			            left, right - left, band->from * axis->scale, band->to * axis->scale,
			            (band - plot->bands) % 2 ? ".45" : "1");
		else
			text_printf(html,
			            "<svg x=\"%.3f%%\" data-at=\"%.12g\" overflow=visible><line class=mark "
			            "y2=\"100%%\"/><text "
			            "y=-4 text-anchor=middle>",
			            left, band->from * axis->scale);
		html_text(html, band->label);
		text_add(html, "</text></svg>");
	}
}

static void add_place(struct text *html, const char *command, const struct axis *axes, double x, double y)
{
	text_printf(html, "%s%.1f %.1f", command, share_of(&axes[0], x * axes[0].scale) * SIDE,
	            SIDE - share_of(&axes[1], y * axes[1].scale) * SIDE);
}

/*
 * A frame's point is at its end. One that is wider than a column is drawn as a step over the time that it
 * took. `previous` is NULL for the first.
 */
static void add_course_point(struct text *html, const struct axis *axes, double column_width,
                             const struct plot_point *previous, const struct plot_point *point)
{
	bool is_step = point->frame && point->y > column_width;
	bool follows_step = previous && previous->frame && previous->y > column_width;
	double start = previous ? fmax(point->x - point->y, previous->x) : point->x - point->y;
	if (follows_step)
		add_place(html, " ", axes, previous->x, point->y);
	else if (is_step && previous)
		add_place(html, " ", axes, start, previous->y);
	if (is_step)
		add_place(html, previous ? " " : "M", axes, start, point->y);
	add_place(html, previous || is_step ? " " : "M", axes, point->x, point->y);
}

/* Each column keeps its lowest and its highest point. */
static void add_course(struct text *html, const struct plot_line *line, const struct axis *axes)
{
	const struct plot_point *end = line->points + line->count;
	const struct plot_point *previous = NULL;
	double column_width = (axes[0].high - axes[0].low) / axes[0].scale / SIDE;
	for (const struct plot_point *point = line->points; point < end;) {
		const struct plot_point *first = point;
		const struct plot_point *low = point;
		const struct plot_point *high = point;
		for (point++; point < end && point->x < first->x + column_width; point++) {
			low = point->y < low->y ? point : low;
			high = point->y > high->y ? point : high;
		}
		add_course_point(html, axes, column_width, previous, MIN(low, high));
		if (low != high || line->count == 1)
			add_course_point(html, axes, column_width, MIN(low, high), MAX(low, high));
		previous = MAX(low, high);
	}
}

static void add_bins(struct text *html, const struct plot_line *line, const struct axis *axes)
{
	double half = line->count > 1 ? (line->points[1].x - line->points[0].x) / 2 : 0;
	add_place(html, "M", axes, line->points[0].x - half, 0);
	for (size_t i = 0; i < line->count; i++) {
		add_place(html, " ", axes, line->points[i].x - half, line->points[i].y);
		add_place(html, " ", axes, line->points[i].x + half, line->points[i].y);
	}
	add_place(html, " ", axes, line->points[line->count - 1].x + half, 0);
}

/* For hovering and zooming: x and the frames' numbers as steps, which are shorter. */
static void add_data(struct text *html, const struct plot_line *line, const struct axis *axes, double quantum)
{
	text_add(html, " data-x=\"");
	for (size_t i = 0; i < line->count; i++)
		text_printf(html, "%s%.0f", i ? "," : "",
		            round(line->points[i].x * axes[0].scale / quantum) -
		                    (i ? round(line->points[i - 1].x * axes[0].scale / quantum) : 0));
	text_add(html, "\" data-y=\"");
	for (size_t i = 0; i < line->count; i++)
		text_printf(html, "%s%.4g", i ? "," : "", line->points[i].y * axes[1].scale);
	if (line->points->frame)
		text_printf(html, "\" data-x-per-y=\"%.12g\" data-frames=\"", axes[0].scale / axes[1].scale);
	for (size_t i = 0; line->points->frame && i < line->count; i++)
		text_printf(html, "%s%" PRIu64, i ? "," : "",
		            line->points[i].frame - (i ? line->points[i - 1].frame : 0));
	text_add(html, line->labels.count ? "\" data-labels=\"" : "");
	for (size_t i = 0; i < line->labels.count; i++) {
		text_add(html, i ? "\n" : "");
		html_text(html, line->labels.items[i]);
	}
	text_add(html, "\" data-name=\"");
	html_text(html, line->name);
	text_add(html, "\"");
}

static void add_line(struct text *html, const struct plot_line *line, const struct axis *axes, double quantum)
{
	bool has_dots = line->style == STYLE_DOTS && line->count <= MAX_DOTS;
	const char *style = "thin";
	if (line->style == STYLE_FILLED)
		style = "filled";
	else if (line->style == STYLE_LINE)
		style = "";
	text_printf(html, "<path class=\"c%zu %s\" d=\"", line->colour, style);
	if (line->style == STYLE_FILLED)
		add_bins(html, line, axes);
	else
		add_course(html, line, axes);
	text_add(html, "\"");
	add_data(html, line, axes, quantum);
	text_add(html, "/>");
	for (int is_bar = 0; has_dots && is_bar < 2; is_bar++) {
		text_printf(html, "<path class=\"c%zu %s\" d=\"", line->colour, is_bar ? "" : "dots");
		for (const struct plot_point *point = line->points; point < line->points + line->count;
		     point++) {
			add_place(html, "M", axes, point->x, is_bar ? point->low : point->y);
			add_place(html, " ", axes, point->x, is_bar ? point->high : point->y);
		}
		text_add(html, "\"/>");
	}
}

static void add_caption(struct text *html, const struct plot *plot, const struct axis *axis)
{
	text_add(html, "<figcaption><b>");
	html_text(html, plot->title);
	if (*axis->unit || axis->is_log)
		text_printf(html, " (%s%s%s)", axis->unit, *axis->unit && axis->is_log ? ", " : "",
		            axis->is_log ? "log scale" : "");
	text_add(html, "</b>");
	for (size_t i = 0; i < plot->line_count; i++) {
		if (!plot->lines[i].name || plot->lines[i].count == 0)
			continue;
		text_printf(html, "<span><i class=c%zu></i>", plot->lines[i].colour);
		html_text(html, plot->lines[i].name);
		text_add(html, "</span>");
	}
	text_add(html, "</figcaption>");
}

static void draw(struct text *html, const struct plot *plot, const struct extent *extent)
{
	struct axis axes[] = {x_axis_of(plot, extent), y_axis_of(plot, extent)};
	double quantum = plot->is_timed ? 1e-6 : pow(10, floor(log10(axes[0].high - axes[0].low)) - 5);
	text_printf(html,
	            "<figure class=\"%s%s\" data-range=\"%.12g %.12g %.12g %.12g\" data-quantum=\"%g\" "
	            "data-x-unit=\"%s\" data-y-unit=\"%s\"%s%s",
	            plot->is_timed ? "timed" : "", plot->is_low ? " low" : "", axes[0].low, axes[0].high,
	            axes[1].low, axes[1].high, quantum, axes[0].unit, axes[1].unit,
	            axes[1].is_log ? " data-log=1" : "", plot->is_for_cutting ? " data-cut=1" : "");
	if (plot->range_figures)
		text_printf(html, " data-figures=%s", plot->range_figures);
	text_add_char(html, '>');
	add_caption(html, plot, &axes[1]);
	text_add(html, "<div class=area tabindex=0 role=group aria-label=\"");
	html_text(html, plot->title);
	text_add(html, "; the arrow keys read its values\"><svg aria-hidden=true>");
	if (axes[1].is_log)
		add_log_ticks(html, &axes[1]);
	else
		add_linear_ticks(html, plot, &axes[1]);
	add_x_ticks(html, plot, &axes[0]);
	add_bands(html, plot, &axes[0]);
	if (plot->limit > 0) {
		double place = 100 - share_of(&axes[1], plot->limit * axes[1].scale) * 100;
		text_printf(html,
		            "<line class=mark x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/><text x=\"100%%\" "
		            "y=\"%.2f%%\" dy=-4 text-anchor=end>budget</text>",
		            place, place, place);
	}
	text_printf(html, "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=none%s>", SIDE, SIDE,
	            plot->is_timed ? "" : " overflow=visible");
	for (size_t i = 0; i < plot->line_count; i++) {
		if (plot->lines[i].count > 0)
			add_line(html, &plot->lines[i], axes, quantum);
	}
	text_add(html, "</svg></svg></div>");
	html_element(html, "p", NULL, plot->note);
	text_add(html, "</figure>\n");
}

void plot_draw(struct text *html, struct plot *plot)
{
	struct extent extent = extent_of(plot);
	if (extent.count > 0)
		draw(html, plot, &extent);
	for (size_t i = 0; i < plot->line_count; i++) {
		free(plot->lines[i].name);
		free(plot->lines[i].points);
		strings_finish(&plot->lines[i].labels);
	}
	for (size_t i = 0; i < plot->band_count; i++)
		free(plot->bands[i].label);
	for (size_t i = 0; i < plot->tick_count; i++)
		free(plot->ticks[i].label);
	free(plot->lines);
	free(plot->bands);
	free(plot->ticks);
}
