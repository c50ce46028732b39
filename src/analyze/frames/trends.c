#include "analyze/frames/trends.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/values.h"
#include "stats/summary.h"
#include "stats/trend.h"

/* In a shorter run, a noisy host's own wandering looks like a trend. */
#define MIN_NS (2 * SECOND_NS)
#define MIN_DECAY 0.10
#define MIN_STEP 0.15
/* A start that is this much slower than the line says was no passing burst. */
#define SLOW_START_FACTOR 1.5
/* A trend is an orderly rise that stands well out of the noise, or a very orderly one of any shape. */
#define ORDERLY_TAU 0.35
#define MIN_STRENGTH 2.5
#define VERY_ORDERLY_TAU 0.8
/* framelab's own ring can add 2 MiB. */
#define MIN_GROWTH_BYTES (8.0 * MEBIBYTE)
#define MIN_GROWTH 0.05
/* Caches fill and level off. A leak goes on in the second half at this share of its overall pace. */
#define MIN_LATE_PACE 0.25

enum {
	BINS = 20,
	LASTING_BINS = 7, /* longer than a burst */
	START_BINS = 3,
	MIN_BIN_FRAMES = 4,
	MIN_MEMORY_SAMPLES = 8
};

static bool is_trend(const struct trend *trend)
{
	return trend->tau >= VERY_ORDERLY_TAU ||
	       (trend->tau >= ORDERLY_TAU && trend->strength >= MIN_STRENGTH);
}

/* Hitches do not move the mean of the middle four fifths, but a growing share of missed refreshes does. */
static double trimmed_mean(const double *values, size_t count)
{
	AUTO_VALUES struct values sorted = values_copy(values, count);
	size_t cut = (count + 5) / 10;
	summary_select_at(sorted.items, count, cut);
	summary_select_at(sorted.items + cut, count - cut, count - 2 * cut - 1);
	return summary_mean(sorted.items + cut, count - 2 * cut);
}

/* The bins are of equal time. With equal numbers of frames, a slower stretch would get fewer bins. */
static void find_levels(const double *intervals_ns, size_t count, double total_ns, double *levels)
{
	double at_ns = 0;
	for (size_t i = 0, end = 0; i < BINS; i++) {
		size_t first = end;
		while (end < count && at_ns < total_ns * (double)(i + 1) / BINS)
			at_ns += intervals_ns[end++];
		if (end > first || i == 0)
			levels[i] = log(fmax(trimmed_mean(intervals_ns + first, end - first), 1));
		else
			levels[i] = levels[i - 1];
	}
}

/* A step, as when throttling sets in, fits no line. */
static bool ends_higher(const double *levels, struct trend *trend)
{
	double early[LASTING_BINS];
	double late[LASTING_BINS];
	memcpy(early, levels, sizeof(early));
	memcpy(late, levels + BINS - LASTING_BINS, sizeof(late));
	summary_sort(early, LASTING_BINS);
	summary_sort(late, LASTING_BINS);
	double before = summary_percentile(early, LASTING_BINS, 500);
	if (expm1(late[0] - before) < MIN_STEP)
		return false;
	*trend =
		(struct trend){.start = before, .rise = summary_percentile(late, LASTING_BINS, 500) - before};
	return true;
}

/* A scene that gets lighter and then heavier again fits a line once its start is left out as a burst. */
static void begin_at_slow_start(const double *levels, struct trend *trend)
{
	double first[START_BINS];
	memcpy(first, levels, sizeof(first));
	double start = summary_select(first, START_BINS, 500);
	if (start - trend->start < log(SLOW_START_FACTOR))
		return;
	trend->rise -= start - trend->start;
	trend->start = start;
}

/*
 * Decay is a rise in frame time that lasts to the end of the run.
 *
 *     ___...---'''"""     decay: a steady rise
 *     ________|""""""     decay: a step, as when throttling sets in
 *     _____/""\______     none: a passing burst
 *     ""\_____...--''     none: it ends no slower than it began
 */
void trends_judge_frames(const double *intervals_ns, size_t count, double more_vertices,
                         struct findings *findings)
{
	double levels[BINS];
	double total_ns = count ? summary_mean(intervals_ns, count) * (double)count : 0;
	if (count < BINS * MIN_BIN_FRAMES || total_ns < MIN_NS)
		return;
	find_levels(intervals_ns, count, total_ns, levels);
	struct trend trend = trend_fit(levels, BINS);
	bool is_straight = trend.tau >= VERY_ORDERLY_TAU;
	bool rises = false;
	if (!is_straight)
		rises = ends_higher(levels, &trend);
	if (!rises)
		rises = is_trend(&trend);
	begin_at_slow_start(levels, &trend);
	if (rises && expm1(trend.rise) >= MIN_DECAY)
		finding_hint(findings_add(findings, FINDING_DECAY,
		                          "Frames got %s slower over the run, from about %s to %s, so the "
		                          "figures depend on its length.",
		                          format_percent(expm1(trend.rise)).text,
		                          format_duration(exp(trend.start)).text,
		                          format_duration(exp(trend.start + trend.rise)).text),
		             "%s",
		             more_vertices >= MIN_DECAY ? "The late frames draw more, so the scene gets "
		                                          "heavier, or a list of things to draw grows."
		                                        : "Unless the scene gets heavier, look for heat, a "
		                                          "leak, or a list that grows.");
}

/*
 * Memory growth is a large, orderly rise that goes on in the second half of the run.
 *
 *     ___...---'''"""     reported: it may be a leak
 *     _.-'"""""""""""     not reported: a cache has filled
 */
static void judge_growth(struct span span, size_t field, const char *what, struct findings *findings)
{
	double levels[BINS];
	span = span_trim(span, field);
	size_t bins = MIN(span_count(span, field), BINS);
	if (bins < MIN_MEMORY_SAMPLES ||
	    span.items[span.count - 1].time_ns - span.items[0].time_ns < MIN_NS * 9 / 10)
		return;
	for (size_t i = 0; i < bins; i++) {
		size_t first = i * span.count / bins;
		struct span bin = {.items = span.items + first, .count = (i + 1) * span.count / bins - first};
		levels[i] = span_mean(bin, field);
		if (isnan(levels[i]))
			levels[i] = i > 0 ? levels[i - 1] : 0;
	}
	struct trend trend = trend_fit(levels, bins);
	struct trend late = trend_fit(levels + bins / 2, bins - bins / 2);
	double lasted_ns = span_change(span, FIELD_RUNNING_NS);
	if (isnan(lasted_ns))
		lasted_ns = (double)(span.items[span.count - 1].time_ns - span.items[0].time_ns);
	if (is_trend(&trend) && trend.rise >= fmax(MIN_GROWTH_BYTES, MIN_GROWTH * trend.start) &&
	    2 * late.rise >= MIN_LATE_PACE * trend.rise)
		finding_hint(findings_add(findings, FINDING_MEMORY_GROWTH,
		                          "%s grew by about %s over %s, and was still growing at the end.",
		                          what, format_bytes(trend.rise).text,
		                          format_rough_duration(lasted_ns).text),
		             "A longer run shows whether it levels off. If not, look for a leak.");
}

void trends_judge_memory(struct span span, struct findings *findings)
{
	judge_growth(span, FIELD_PROCESS + TREE_RSS_BYTES, "The program's memory", findings);
	judge_growth(span, FIELD_ALSO + TREE_RSS_BYTES, "The memory of the --also processes", findings);
	judge_growth(span, FIELD_GPU_PROCESS_MEMORY_BYTES, "The program's GPU memory", findings);
}
