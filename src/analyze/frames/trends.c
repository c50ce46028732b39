#include "analyze/frames/trends.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/values.h"
#include "stats/summary.h"
#include "stats/trend.h"

/* Over less, a noisy host's own wandering looks like a trend. */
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
	WINDOWS = 20,
	LASTING_WINDOWS = 7, /* longer than a burst */
	START_WINDOWS = 3,
	MIN_WINDOW_FRAMES = 4,
	MIN_MEMORY_SAMPLES = 8
};

static bool is_trend(const struct trend *trend)
{
	return trend->tau >= VERY_ORDERLY_TAU ||
	       (trend->tau >= ORDERLY_TAU && trend->strength >= MIN_STRENGTH);
}

/* Of the middle four fifths: hitches do not move it, and a growing share of missed refreshes does. */
static double trimmed_mean(const double *values, size_t count)
{
	AUTO_VALUES struct values sorted = values_copy(values, count);
	size_t cut = (count + 5) / 10;
	summary_select_at(sorted.items, count, cut);
	summary_select_at(sorted.items + cut, count - cut, count - 2 * cut - 1);
	return summary_mean(sorted.items + cut, count - 2 * cut);
}

/* Windows of equal time: by frames, a slow stretch would get the fewer, the slower it is. */
static void find_levels(const double *intervals_ns, size_t count, double total_ns, double *levels)
{
	double at_ns = 0;
	for (size_t i = 0, end = 0; i < WINDOWS; i++) {
		size_t first = end;
		while (end < count && at_ns < total_ns * (double)(i + 1) / WINDOWS)
			at_ns += intervals_ns[end++];
		levels[i] = end > first || i == 0
		                    ? log(fmax(trimmed_mean(intervals_ns + first, end - first), 1))
		                    : levels[i - 1];
	}
}

/* A step, as when throttling sets in, fits no line. */
static bool ends_higher(const double *levels, struct trend *trend)
{
	double early[LASTING_WINDOWS];
	double late[LASTING_WINDOWS];
	memcpy(early, levels, sizeof(early));
	memcpy(late, levels + WINDOWS - LASTING_WINDOWS, sizeof(late));
	summary_sort(early, LASTING_WINDOWS);
	summary_sort(late, LASTING_WINDOWS);
	double before = summary_percentile(early, LASTING_WINDOWS, 500);
	if (expm1(late[0] - before) < MIN_STEP)
		return false;
	*trend = (struct trend){before, summary_percentile(late, LASTING_WINDOWS, 500) - before};
	return true;
}

/* A scene that gets lighter and then heavier again fits a line once its start is left out as a burst. */
static void begin_at_slow_start(const double *levels, struct trend *trend)
{
	double first[START_WINDOWS];
	memcpy(first, levels, sizeof(first));
	double start = summary_select(first, START_WINDOWS, 500);
	if (start - trend->start < log(SLOW_START_FACTOR))
		return;
	trend->rise -= start - trend->start;
	trend->start = start;
}

void trends_judge_frames(const double *intervals_ns, size_t count, double more_vertices,
                         struct findings *findings)
{
	double levels[WINDOWS];
	double total_ns = count ? summary_mean(intervals_ns, count) * (double)count : 0;
	if (count < WINDOWS * MIN_WINDOW_FRAMES || total_ns < MIN_NS)
		return;
	find_levels(intervals_ns, count, total_ns, levels);
	struct trend trend = trend_fit(levels, WINDOWS);
	bool is_straight = trend.tau >= VERY_ORDERLY_TAU;
	bool rises = (!is_straight && ends_higher(levels, &trend)) || is_trend(&trend);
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

static void judge_growth(struct span span, size_t field, const char *what, struct findings *findings)
{
	double levels[WINDOWS];
	span = span_trim(span, field);
	size_t windows = MIN(span_count(span, field), WINDOWS);
	if (windows < MIN_MEMORY_SAMPLES ||
	    span.items[span.count - 1].time_ns - span.items[0].time_ns < MIN_NS * 9 / 10)
		return;
	for (size_t i = 0; i < windows; i++) {
		size_t first = i * span.count / windows;
		levels[i] = span_mean(
			(struct span){span.items + first, (i + 1) * span.count / windows - first}, field);
		if (isnan(levels[i]))
			levels[i] = i > 0 ? levels[i - 1] : 0;
	}
	struct trend trend = trend_fit(levels, windows);
	struct trend late = trend_fit(levels + windows / 2, windows - windows / 2);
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
