#include "report/html/frame_charts.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/html/html.h"
#include "report/html/plot.h"
#include "stats/summary.h"

/* Along the percentile axis, which counts nines. */
#define NINES_STEP 0.04

/* For all arms together. A stretch gives two points of about 17 bytes, and each hitch ends one. */
enum {
	MAX_STRETCHES = 20000,
	MAX_HITCHES = 30000,
	MAX_SAMPLE_STRETCHES = 1500,
	BINS = 60
};

/* Where a run's times lie on the axis. In lockstep, that has only the measured frames. */
struct clock {
	const struct stream *stream; /* NULL without frames */
	size_t first, end;           /* the frames that are drawn */
	int64_t origin_ns;
	double *measured_ns; /* in lockstep: at each frame's end */
	double length_ns;
};

static double place_of(const struct clock *clock, int64_t time_ns)
{
	size_t low = clock->first;
	if (!clock->measured_ns)
		return (double)time_ns - (double)clock->origin_ns;
	for (size_t high = clock->end - 1; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (clock->stream->frames[middle].end_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	const struct frame *frame = &clock->stream->frames[low];
	if (time_ns < clock->origin_ns)
		return -1;
	double length_ns = frame->settling ? 0 : (double)frame->interval_ns;
	return clock->measured_ns[low] - fmin((double)frame->end_ns - (double)time_ns, length_ns);
}

/* A run that stands alone is shown with its warm-up. */
static struct clock clock_of(const struct run_result *run, bool is_alone)
{
	const struct samples *samples = &run->recording->seen.samples;
	const struct stream *stream = run->window.count > 0 ? run_result_stream(run) : NULL;
	struct clock clock = {.stream = stream,
	                      .first = is_alone && !run->recording->lockstep ? 0 : run->window.first,
	                      .end = run->window.end};
	if (!stream) {
		clock.origin_ns = samples->count ? samples->items[0].time_ns : 0;
		clock.length_ns =
			samples->count ? place_of(&clock, samples->items[samples->count - 1].time_ns) : 0;
		return clock;
	}
	clock.origin_ns = stream->frames[clock.first].end_ns - stream->frames[clock.first].interval_ns;
	clock.measured_ns = run->recording->lockstep ? memory_zeroed(clock.end, sizeof(double)) : NULL;
	for (size_t i = clock.first; clock.measured_ns && i < clock.end; i++)
		clock.measured_ns[i] =
			(i ? clock.measured_ns[i - 1] : 0) +
			(stream->frames[i].settling ? 0 : (double)stream->frames[i].interval_ns);
	clock.length_ns = place_of(&clock, stream->frames[clock.end - 1].end_ns);
	return clock;
}

/* The interval that a hitch must exceed to end a stretch, so that at most so many do. */
static double min_kept_hitch_ns(const struct clock *clock, const bool *is_hitch, size_t max)
{
	AUTO_FREE double *hitches_ns = NULL;
	size_t count = 0;
	for (size_t i = clock->first; i < clock->end; i++) {
		if (is_hitch[i])
			*ARRAY_APPEND(hitches_ns, count) = (double)clock->stream->frames[i].interval_ns;
	}
	return count > max ? summary_select_at(hitches_ns, count, count - max - 1) : 0;
}

static void add_frame(struct plot_line *line, const struct clock *clock, const struct frame *frame)
{
	plot_add_point(line, place_of(clock, frame->end_ns), (double)frame->interval_ns)->frame =
		frame->number;
}

/* Each stretch keeps its quickest and its slowest frame. Returns whether any was left out. */
static bool add_frames(struct plot_line *line, const struct clock *clock, const bool *is_hitch,
                       size_t arm_count)
{
	const struct frame *frames = clock->stream->frames;
	size_t stretch = MAX((clock->end - clock->first) * arm_count / MAX_STRETCHES + 1, 2);
	double min_ns = min_kept_hitch_ns(clock, is_hitch, MAX_HITCHES / arm_count);
	for (size_t i = clock->first; i < clock->end;) {
		const struct frame *low = NULL;
		const struct frame *high = NULL;
		for (size_t end = MIN(i + stretch, clock->end); i < end; i++) {
			if (frames[i].settling)
				continue;
			if (!low || frames[i].interval_ns < low->interval_ns)
				low = &frames[i];
			if (!high || frames[i].interval_ns >= high->interval_ns)
				high = &frames[i];
			if (is_hitch[i] && (double)frames[i].interval_ns > min_ns)
				end = i;
		}
		if (low)
			add_frame(line, clock, MIN(low, high));
		if (low != high)
			add_frame(line, clock, MAX(low, high));
	}
	return stretch > 2;
}

static const char *name_of_start(const struct length *length)
{
	if (length->is_range)
		return "left out";
	return length->skips_loading && length->skipped_frames > 0 ? "loading" : "warm-up";
}

static void draw_frames(struct text *html, const struct shown_arm *arms, const struct clock *clocks,
                        size_t count, struct plot plot, const char *note)
{
	bool is_thinned = false;
	bool has_samples = false;
	bool has_turns = false;
	for (size_t i = 0; i < count; i++) {
		const struct run_result *run = arms[i].run;
		if (!clocks[i].stream)
			continue;
		is_thinned |= add_frames(plot_add_line(&plot, arms[i].name, i, STYLE_THIN), &clocks[i],
		                         arms[i].is_hitch, count);
		plot.limit = (double)run->frame_budget_ns;
		plot.title = run->recording->origin.counts.is_sampled ? "Sampled frame time" : plot.title;
		if (clocks[i].first < run->window.first)
			plot_add_band(
				&plot, 0,
				place_of(&clocks[i], clocks[i].stream->frames[run->window.first - 1].end_ns),
				name_of_start(&run->length));
		has_samples = has_samples || run->recording->origin.counts.is_sampled;
		has_turns = has_turns || run->recording->lockstep;
	}
	if (has_samples || (is_thinned && has_turns))
		plot.range_figures = "none";
	else
		plot.range_figures = is_thinned ? "mean" : "all";
	plot.is_for_cutting = count == 1 && arms->run && !(has_turns && arms->run->length.is_range);
	for (size_t i = 0; i < arms->phase_count; i++) {
		double from = place_of(clocks, arms->phases[i].from_ns);
		double to = place_of(clocks, arms->phases[i].to_ns);
		if (to >= 0 && from <= plot.x_high)
			plot_add_band(&plot, from, to, arms->phases[i].name);
	}
	AUTO_FREE char *words = string_format("%s%s", note ? note : "",
	                                      is_thinned ? " The frames are thinned: each stretch keeps its "
	                                                   "quickest and its slowest, and the hitches stay."
	                                                 : "");
	plot.note = *words ? words : NULL;
	plot_draw(html, &plot);
}

struct gauge {
	size_t field;
	const char *title, *like;
	double rate_scale; /* for a counter: from its change a nanosecond */
};

static const struct gauge gauges[] = {
	{FIELD_GPU_UTILIZATION, "GPU load", "_share"},
	{FIELD_GPU_POWER_W, "GPU power", "_w"},
	{FIELD_GPU_CLOCK_HZ, "GPU clock", "_hz"},
	{FIELD_GPU_TEMPERATURE_C, "GPU temperature", "_c"},
	{FIELD_GPU_MEMORY_BYTES, "GPU memory", "_bytes"},
	{FIELD_PROCESS + TREE_CPU_NS, "The program's CPU", "_cores", 1},
	{FIELD_ALSO + TREE_CPU_NS, "CPU of --also", "_cores", 1},
	{FIELD_HOST_OTHER_NS, "Other programs' CPU", "_cores", 1},
	{FIELD_HOST_STEAL_NS, "Stolen CPU", "_cores", 1},
	{FIELD_HOST_LOAD, "CPU load", "_share"},
	{FIELD_HOST_CLOCK_HZ, "CPU clock", "_hz"},
	{FIELD_HOST_TEMPERATURE_C, "CPU temperature", "_c"},
	{FIELD_HOST_ENERGY_J, "CPU power", "_w", 1e9},
	{FIELD_PROCESS + TREE_RSS_BYTES, "The program's memory", "_bytes"},
};

/* Where they are thinned, each stretch keeps its highest. Returns whether any is not zero. */
static bool add_samples(struct plot_line *line, const struct clock *clock, const struct run_result *run,
                        const struct gauge *gauge, size_t arm_count)
{
	const struct samples *samples = &run->recording->seen.samples;
	size_t stretch = samples->count * arm_count / MAX_SAMPLE_STRETCHES + 1;
	bool is_of_program = gauge->field < FIELD_RUNNING_NS;
	bool has_any = false;
	for (size_t i = 0, previous = SIZE_MAX, seen = 0; i < samples->count; i++) {
		double value = samples->items[i].values[gauge->field];
		double at = place_of(clock, samples->items[i].time_ns);
		if (isnan(value))
			continue;
		if (gauge->rate_scale > 0) {
			struct span span = {.items = samples->items + MIN(previous, i),
			                    .count = i + 1 - MIN(previous, i)};
			if (is_of_program)
				value = span_change(span, gauge->field) / span_change(span, FIELD_RUNNING_NS);
			else
				value = span_rate(span, gauge->field);
			value *= gauge->rate_scale;
		}
		previous = i;
		bool has_passed_end = line->count > 0 && line->points[line->count - 1].x > clock->length_ns;
		if (at < 0 || !isfinite(value) || has_passed_end)
			continue;
		has_any = has_any || value != 0;
		if (seen++ % stretch == 0)
			plot_add_point(line, at, value);
		else if (value > line->points[line->count - 1].y)
			line->points[line->count - 1] =
				(struct plot_point){.x = at, .y = value, .low = value, .high = value};
	}
	return has_any && line->count > 1;
}

static void draw_over_time(struct text *html, const struct shown_arm *arms, size_t count, const char *note)
{
	struct clock clocks[PLOT_COLOURS] = {0};
	struct plot model = {.title = "Frame time",
	                     .y_like = "_ns",
	                     .x_title = "Time",
	                     .is_timed = true,
	                     .is_from_zero = true,
	                     .may_be_log = true};
	for (size_t i = 0; i < count; i++) {
		clocks[i] = arms[i].run ? clock_of(arms[i].run, count == 1) : clocks[i];
		model.x_high = fmax(model.x_high, clocks[i].length_ns);
		model.x_title = clocks[i].measured_ns ? "Measured time" : model.x_title;
	}
	if (model.x_high > 0)
		draw_frames(html, arms, clocks, count, model, note);
	for (const struct gauge *gauge = gauges; model.x_high > 0 && gauge < gauges + ARRAY_LENGTH(gauges);
	     gauge++) {
		struct plot plot = {.title = gauge->title,
		                    .y_like = gauge->like,
		                    .x_title = model.x_title,
		                    .is_timed = true,
		                    .is_low = true,
		                    .is_from_zero = !string_equal(gauge->like, "_c"),
		                    .x_high = model.x_high};
		struct text chart = {0};
		bool has_any = false;
		for (size_t i = 0; i < count; i++) {
			if (!arms[i].run)
				continue;
			struct plot_line *line = plot_add_line(&plot, arms[i].name, i, STYLE_LINE);
			if (add_samples(line, &clocks[i], arms[i].run, gauge, count))
				has_any = true;
		}
		plot_draw(&chart, &plot);
		text_add(html, has_any ? text_string(&chart) : "");
		text_finish(&chart);
	}
	for (size_t i = 0; i < count; i++)
		free(clocks[i].measured_ns);
}

static void add_percentiles(struct plot_line *line, const struct shown_arm *arm)
{
	double n = (double)arm->count;
	for (size_t step = 0, low = 0; low + 1 < arm->count; step++) {
		double share = 1 - pow(10, -NINES_STEP * (double)step);
		size_t index = (size_t)fmax(ceil(share * n) - 1, 0);
		plot_add_point(line, NINES_STEP * (double)step,
		               summary_select_at(arm->intervals_ns + low, arm->count - low, index - low));
		strings_add_owned(&line->labels,
		                  index + 1 == arm->count
		                          ? string_copy("the slowest")
		                          : string_format("percentile %.*f", (int)(NINES_STEP * (double)step),
		                                          share * 100));
		low = index;
	}
}

static void draw_percentiles(struct text *html, const struct shown_arm *arms, size_t count)
{
	static const char *const ticks[] = {"0", "90", "99", "99.9", "99.99", "99.999", "", "99.99999"};
	struct plot plot = {.title = "Frame time by percentile",
	                    .y_like = "_ns",
	                    .x_title = "Share of frames that are quicker (%)",
	                    .is_from_zero = true,
	                    .may_be_log = true};
	for (size_t i = 0; i < count; i++) {
		struct plot_line *line = plot_add_line(&plot, arms[i].name, i, STYLE_LINE);
		add_percentiles(line, &arms[i]);
		plot.x_high = fmax(plot.x_high, line->count ? line->points[line->count - 1].x : 0);
	}
	if (plot.x_high < 4.5)
		plot_add_tick(&plot, log10(2), "50");
	for (size_t i = 0; i < ARRAY_LENGTH(ticks) && (double)i <= plot.x_high; i++)
		plot_add_tick(&plot, (double)i, ticks[i]);
	plot_draw(html, &plot);
}

/* The histogram leaves the extremes out, as one hitch would squeeze all other frames into one bin. */
static void draw_histogram(struct text *html, const struct shown_arm *arms, size_t count)
{
	struct plot plot = {.title = "Share of frames",
	                    .y_like = "_share",
	                    .x_title = "Frame time",
	                    .x_like = "_ns",
	                    .is_from_zero = true,
	                    .x_low = INFINITY};
	size_t max = 0;
	double outside = 0;
	for (size_t i = 0; i < count; i++) {
		if (arms[i].count == 0)
			continue;
		plot.x_low = fmin(plot.x_low, summary_select(arms[i].intervals_ns, arms[i].count, 2) * 0.97);
		plot.x_high = fmax(plot.x_high,
		                   summary_upper_fence(arms[i].intervals_ns, arms[i].count) * 1.03 + 1);
		max = MAX(max, arms[i].count);
	}
	size_t bins = (size_t)fmin(fmax(2 * sqrt((double)max), 10), BINS);
	double width_ns = (plot.x_high - plot.x_low) / (double)bins;
	for (size_t i = 0; i < count; i++) {
		struct plot_line *line = plot_add_line(&plot, arms[i].name, i, STYLE_FILLED);
		size_t counts[BINS + 1] = {0};
		for (size_t f = 0; f < arms[i].count; f++) {
			double bin = (arms[i].intervals_ns[f] - plot.x_low) / width_ns;
			counts[bin >= 0 && bin < (double)bins ? (size_t)bin : BINS]++;
		}
		for (size_t bin = 0; bin < bins; bin++)
			plot_add_point(line, plot.x_low + width_ns * ((double)bin + 0.5),
			               (double)counts[bin] / (double)arms[i].count);
		outside = fmax(outside, (double)counts[BINS] / (double)arms[i].count);
	}
	AUTO_FREE char *note =
		outside > 0 ? string_format("%s%s of the frames lie outside.", count > 1 ? "Up to " : "",
	                                    format_percent(outside).text)
			    : NULL;
	plot.note = note;
	plot_draw(html, &plot);
}

void frame_charts_draw(struct text *html, const struct shown_arm *arms, size_t count, const char *note)
{
	struct text charts = {0};
	size_t max = 0;
	count = MIN(count, PLOT_COLOURS);
	for (size_t i = 0; i < count; i++)
		max = MAX(max, arms[i].count);
	draw_over_time(&charts, arms, count, note);
	if (charts.length > 0)
		text_printf(html, "<h2>Over time</h2>\n%s", charts.data);
	text_finish(&charts);
	if (max < 2)
		return;
	text_add(html, "<h2>Distribution</h2>\n<div class=pair>");
	draw_percentiles(html, arms, count);
	draw_histogram(html, arms, count);
	text_add(html, "</div>\n");
}

void frame_tiles_draw(struct text *html, const struct metrics *metrics)
{
	static const char *const tiles[][3] = {
		{METRIC_FRAMES_FPS, "Mean rate", " fps"},
		{METRIC_FRAMES_LOW1_FPS, "1% low", " fps"},
		{METRIC_FRAMES_INTERVAL_MEDIAN_NS, "Median frame", ""},
		{METRIC_FRAMES_INTERVAL_P99_NS, "99th percentile", ""},
		{METRIC_FRAMES_HITCHES, "Hitches", ""},
		{METRIC_FRAMES_DROPPED, "Dropped", ""},
		{METRIC_GPU_UTILIZATION_MEDIAN_SHARE, "GPU load", ""},
		{METRIC_PROCESS_PEAK_RSS_BYTES, "Peak memory", ""},
	};
	text_add(html, "<dl class=tiles>");
	for (size_t i = 0; i < ARRAY_LENGTH(tiles); i++) {
		double value = 0;
		if (metrics_get(metrics, tiles[i][0], &value))
			text_printf(html, "<div><dt>%s<dd>%s%s</div>", tiles[i][1],
			            metric_format(tiles[i][0], value).text, tiles[i][2]);
	}
	text_add(html, "</dl>\n");
}
