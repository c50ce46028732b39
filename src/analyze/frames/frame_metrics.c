#include "analyze/frames/frame_metrics.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/values.h"
#include "stats/summary.h"

/* One missed refresh doubles a frame, and must count in spite of jitter. */
#define HITCH_FACTOR 1.75
/*
 * At hundreds of frames a second every time slice lost would otherwise be a hitch, though nobody could see
 * it.
 */
#define HITCH_MIN_EXCESS_NS 4e6
/*
 * This many frames to each side are few enough to follow a change of scene, and enough for a median among
 * several hitches.
 */
enum {
	HITCH_NEIGHBOURS = 15
};

/* Gathers one field of the measured frames, where present, and returns how many there were. */
static size_t gather(const struct stream *stream, const struct frame_span *window, size_t field, double *into)
{
	size_t count = 0;
	for (size_t i = window->first; i < window->end; i++) {
		int64_t value = 0;
		memcpy(&value, (const char *)&stream->frames[i] + field, sizeof(value));
		if (!stream->frames[i].settling && value != FRAME_ABSENT)
			into[count++] = (double)value;
	}
	return count;
}

struct values frame_intervals(const struct stream *stream, const struct frame_span *window)
{
	struct values intervals = values_create(window->count);
	gather(stream, window, offsetof(struct frame, interval_ns), intervals.items);
	return intervals;
}

/*
 * A hitch is a frame that is far slower than the median of its neighbours, both by a factor and in time.
 *
 *     16 16 33 16 16 ms     a hitch: one missed refresh
 *      1  1  3  1  1 ms     none: it is too short to be seen
 *     16 16 40 40 40 ms     none, if it lasts: the scene has changed
 */
static bool is_hitch(const double *intervals, size_t count, size_t index)
{
	size_t first = index > HITCH_NEIGHBOURS ? index - HITCH_NEIGHBOURS : 0;
	size_t end = MIN(index + HITCH_NEIGHBOURS + 1, count);
	double interval = intervals[index];
	size_t far_quicker = 0;
	/* Times are whole nanoseconds. The median is below the bound if half of the values are. */
	double bound = MIN(interval / HITCH_FACTOR, interval - HITCH_MIN_EXCESS_NS + 0.5);
	for (size_t i = first; bound > 0 && i < end; i++) {
		far_quicker += intervals[i] < bound;
		if (i - first == HITCH_NEIGHBOURS && far_quicker == 0)
			break;
	}
	return far_quicker * 2 >= end - first;
}

/* By how much a frame is longer than the median of its neighbours. */
static double excess_ns(const double *intervals, size_t count, size_t index)
{
	double neighbours[2 * HITCH_NEIGHBOURS + 1];
	size_t first = index > HITCH_NEIGHBOURS ? index - HITCH_NEIGHBOURS : 0;
	size_t end = MIN(index + HITCH_NEIGHBOURS + 1, count);
	memcpy(neighbours, intervals + first, (end - first) * sizeof(*neighbours));
	return intervals[index] - summary_select(neighbours, end - first, 500);
}

void frame_metrics_spread(struct metrics *into, const char *family, double *values, size_t count)
{
	static const char *const names[] = {"median", "p95", "p99", "p99.9", "max"};
	static const unsigned thousandths[] = {500, 950, 990, 999, 1000};
	double percentiles[ARRAY_LENGTH(names)];
	char name[64];
	if (count == 0)
		return;
	snprintf(name, sizeof(name), "frames/%s_mean_ns", family);
	metrics_set(into, name, summary_mean(values, count));
	summary_select_all(values, count, thousandths, ARRAY_LENGTH(names), percentiles);
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		snprintf(name, sizeof(name), "frames/%s_%s_ns", family, names[i]);
		metrics_set(into, name, percentiles[i]);
	}
}

/* Call it after frame_metrics_spread(), which leaves the slowest twentieth at the end. */
static double rate_of_worst(double *values, size_t count, size_t one_in)
{
	size_t worst = (count + one_in - 1) / one_in;
	size_t first = (count * 950 + 999) / 1000 - 1;
	summary_select_at(values + first, count - first, count - worst - first);
	return 1e9 / summary_mean(values + count - worst, worst);
}

void frame_metrics_compute(const struct stream *stream, const struct frame_span *window, struct metrics *into)
{
	size_t count = window->count;
	if (count == 0)
		return;
	AUTO_VALUES struct values values = frame_intervals(stream, window);
	size_t hitches = 0;
	double hitch_ns = 0;
	for (size_t i = 0; i < count; i++) {
		if (!is_hitch(values.items, count, i))
			continue;
		hitches++;
		hitch_ns += excess_ns(values.items, count, i);
	}

	metrics_set(into, METRIC_FRAMES_COUNT, (double)count);
	double warmup_ns = 0;
	for (size_t i = 0; i < window->first; i++)
		warmup_ns += stream->frames[i].settling ? 0 : (double)stream->frames[i].interval_ns;
	metrics_set(into, METRIC_FRAMES_WARMUP_NS, warmup_ns);
	metrics_set(into, METRIC_FRAMES_FPS, (double)count * 1e9 / (double)window->total_ns);
	frame_metrics_spread(into, "interval", values.items, count);
	metrics_set(into, METRIC_FRAMES_LOW1_FPS, rate_of_worst(values.items, count, 100));
	metrics_set(into, METRIC_FRAMES_LOW0_1_FPS, rate_of_worst(values.items, count, 1000));
	metrics_set(into, METRIC_FRAMES_HITCHES, (double)hitches);
	metrics_set(into, METRIC_HITCH_SHARE, hitch_ns / (double)window->total_ns);
	frame_metrics_spread(into, "cpu", values.items,
	                     gather(stream, window, offsetof(struct frame, cpu_ns), values.items));
	frame_metrics_spread(into, "present", values.items,
	                     gather(stream, window, offsetof(struct frame, present_ns), values.items));
}

void frame_metrics_of_part(const struct stream *part, const char *prefix, struct metrics *into)
{
	struct metrics plain = {0};
	struct frame_span all = {
		.end = part->frame_count, .count = part->frame_count, .total_ns = part->total_ns};
	frame_metrics_compute(part, &all, &plain);
	metrics_remove(&plain, METRIC_FRAMES_WARMUP_NS);
	for (size_t i = 0; i < plain.count; i++)
		metrics_set_under(into, prefix, plain.items[i].name, plain.items[i].value);
	metrics_finish(&plain);
}

bool frame_would_hitch(const struct stream *stream, int64_t interval_ns)
{
	double intervals[HITCH_NEIGHBOURS + 1] = {(double)interval_ns};
	size_t count = MIN(stream->frame_count, HITCH_NEIGHBOURS);
	for (size_t i = 1; i <= count; i++)
		intervals[i] = (double)stream->frames[stream->frame_count - i].interval_ns;
	return count == HITCH_NEIGHBOURS && is_hitch(intervals, count + 1, 0);
}

bool *frame_hitches(const struct stream *stream, const struct frame_span *window)
{
	AUTO_VALUES struct values intervals = frame_intervals(stream, window);
	bool *hitches = memory_zeroed(stream->frame_count, sizeof(*hitches));
	for (size_t i = window->first, place = 0; i < window->end; i++) {
		if (stream->frames[i].settling)
			continue;
		hitches[i] = is_hitch(intervals.items, window->count, place);
		place++;
	}
	return hitches;
}
