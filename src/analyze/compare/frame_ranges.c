#include "analyze/compare/frame_ranges.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/compare/change_points.h"
#include "analyze/compare/effect.h"
#include "base/memory.h"
#include "stats/summary.h"

#define CPU_METRIC METRIC_FRAMES_CPU_MEAN_NS
#define PRESENT_METRIC METRIC_FRAMES_PRESENT_MEAN_NS
/* Neighbours whose changes differ by less than this share of the larger one are one range. */
#define ALIKE_SHARE 0.3
/* Neighbours that differ by fewer standard errors than this are one range too. */
#define STEP_ERRORS 3
/* If a change is larger than this factor, a single frame shows whether it is part of the change. */
#define MIN_TRIMMED_FACTOR 2

enum {
	/* Longer runs are cut only between groups of frames. */
	MAX_COLUMNS = 4096,
	MAX_KEPT_FRAMES = 1 << 20,
	FIRST_FRAME = 2,
	MAX_TRIMMED_FRAMES = 4, /* at each end */
};

struct pairing {
	const struct comparison *comparison;
	const struct arm_run *(*runs)[2];
	size_t pairs;
	size_t first, end; /* the numbers of the frames that at least half of the pairs reach */
	size_t width;      /* frames a column */
};

/* The frames/…_mean_ns metric that is located, for a comparison by `metric`. */
static const char *located_metric(const char *metric)
{
	if (string_starts_with(metric, "frames/cpu_"))
		return CPU_METRIC;
	if (string_starts_with(metric, "frames/present_"))
		return PRESENT_METRIC;
	return METRIC_DEFAULT;
}

void frame_ranges_keep(const struct stream *stream, const struct frame_span *window, const char *metric,
                       struct arm_run *run)
{
	bool is_cpu = strcmp(located_metric(metric), CPU_METRIC) == 0;
	bool is_present = strcmp(located_metric(metric), PRESENT_METRIC) == 0;
	run->frame_count =
		window->count ? MIN(stream->frames[window->end - 1].number + 1, MAX_KEPT_FRAMES) : 0;
	run->frame_ns = memory_zeroed(run->frame_count, sizeof(*run->frame_ns));
	for (size_t i = 0; i < window->end && stream->frames[i].number < run->frame_count; i++) {
		const struct frame *frame = &stream->frames[i];
		int64_t ns = 0;
		if (is_cpu)
			ns = frame->cpu_ns;
		else if (is_present)
			ns = frame->present_ns;
		else
			ns = frame->interval_ns;
		run->frame_ns[frame->number] = frame->settling ? 0 : (float)MAX(ns, 0);
	}
}

/* The mean times of the frames in a range that both runs measured. Returns false if there are none. */
static bool means_of(const struct arm_run *const runs[2], size_t first, size_t end, double *baseline,
                     double *value)
{
	double sums[2] = {0};
	double count = 0;
	for (size_t number = first; number < MIN(end, MIN(runs[0]->frame_count, runs[1]->frame_count));
	     number++) {
		if (runs[0]->frame_ns[number] > 0 && runs[1]->frame_ns[number] > 0) {
			sums[0] += runs[0]->frame_ns[number];
			sums[1] += runs[1]->frame_ns[number];
			count++;
		}
	}
	*baseline = sums[0] / fmax(count, 1);
	*value = sums[1] / fmax(count, 1);
	return count > 0;
}

static struct effect effect_of(const struct pairing *pairing, size_t first, size_t end, double alpha)
{
	AUTO_FREE double *baseline = memory_zeroed(2 * pairing->pairs, sizeof(*baseline));
	double *values = baseline + pairing->pairs;
	struct effect effect = {0};
	size_t pairs = 0;
	for (size_t i = 0; i < pairing->pairs; i++)
		pairs += means_of(pairing->runs[i], first, end, &baseline[pairs], &values[pairs]);
	effect_compute(&effect, baseline, values, pairs,
	               comparison_rule(pairing->comparison, (struct metric_traits){0}, alpha));
	effect.difference = effect.mean - effect.baseline_mean;
	return effect;
}

/* Fills in the first frame of each range, and the end of the last. Returns how many ranges there are. */
static size_t cut(const struct pairing *pairing, size_t *bounds)
{
	size_t columns = (pairing->end - pairing->first + pairing->width - 1) / pairing->width;
	AUTO_FREE double *ratios = memory_zeroed(pairing->pairs * columns, sizeof(*ratios));
	for (size_t i = 0; i < pairing->pairs * columns; i++) {
		size_t first = pairing->first + i % columns * pairing->width;
		double baseline = 0;
		double value = 0;
		ratios[i] = NAN;
		if (means_of(pairing->runs[i / columns], first, first + pairing->width, &baseline, &value))
			ratios[i] = log(value / baseline);
	}
	struct series_table table = {.values = ratios, .rows = pairing->pairs, .columns = columns};
	size_t count = change_points_find(&table, bounds + 1) + 1;
	bounds[0] = 0;
	bounds[count] = columns;
	for (size_t i = 0; i <= count; i++)
		bounds[i] = MIN(pairing->first + bounds[i] * pairing->width, pairing->end);
	return count;
}

/*
 * Whether the change differs between two neighbouring ranges. It accepts a step that the pairs agree on, and
 * that is large beside both the threshold and the change itself. It rejects a cut beside a stretch that is
 * merely noisier than the rest, and a cut between two nearly equal changes.
 */
static bool is_step(const struct pairing *pairing, const size_t bounds[3])
{
	AUTO_FREE double *steps = memory_zeroed(pairing->pairs, sizeof(*steps));
	double levels[2] = {0};
	size_t count = 0;
	for (size_t i = 0; i < pairing->pairs; i++) {
		double means[4];
		if (!means_of(pairing->runs[i], bounds[0], bounds[1], &means[0], &means[1]))
			continue;
		if (!means_of(pairing->runs[i], bounds[1], bounds[2], &means[2], &means[3]))
			continue;
		levels[0] += log(means[1] / means[0]);
		levels[1] += log(means[3] / means[2]);
		steps[count++] = log(means[3] / means[2]) - log(means[1] / means[0]);
	}
	if (count < 2)
		return false;
	double larger = fmax(fabs(levels[0]), fabs(levels[1])) / (double)count;
	double error = summary_deviation(steps, count) / sqrt((double)count);
	return fabs(summary_mean(steps, count)) >
	       fmax(fmax(pairing->comparison->threshold, ALIKE_SHARE * larger), STEP_ERRORS * error);
}

static size_t join_alike(const struct pairing *pairing, size_t *bounds, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (is_step(pairing, bounds + i - 1))
			continue;
		memmove(bounds + i, bounds + i + 1, (count - i) * sizeof(*bounds));
		count--;
		i--;
	}
	return count;
}

/* Where few pairs have measured a frame, a cut beside a large change can be a frame or two off. */
static void trim(const struct pairing *pairing, size_t *first, size_t *end)
{
	double level = log1p(effect_of(pairing, *first, *end, pairing->comparison->alpha).change);
	size_t tries = fabs(level) > log(MIN_TRIMMED_FACTOR) ? 2 * MAX_TRIMMED_FRAMES : 0;
	for (size_t i = 0; i < tries && *first + 1 < *end; i++) {
		bool is_at_start = i % 2 == 1;
		size_t edge = is_at_start ? *first : *end - 1;
		double edge_level =
			log1p(effect_of(pairing, edge, edge + 1, pairing->comparison->alpha).change);
		if (edge_level / level > ALIKE_SHARE)
			continue;
		if (is_at_start)
			(*first)++;
		else
			(*end)--;
	}
}

static size_t pairs_reaching(const struct pairing *pairing, size_t number)
{
	size_t count = 0;
	for (size_t i = 0; i < pairing->pairs; i++)
		count += number < MIN(pairing->runs[i][0]->frame_count, pairing->runs[i][1]->frame_count);
	return count;
}

static void locate_for_arm(struct comparison *comparison, size_t arm)
{
	size_t rounds = comparison->last_pair + 1 - comparison->first_pair;
	AUTO_FREE const struct arm_run *(*runs)[2] = memory_zeroed(rounds, sizeof(*runs));
	struct pairing pairing = {
		.comparison = comparison, .runs = runs, .first = FIRST_FRAME, .end = FIRST_FRAME};
	size_t bounds[CHANGE_POINTS_MAX + 2];
	for (size_t pair = comparison->first_pair; pair <= comparison->last_pair; pair++) {
		const struct arm_run **both = runs[pairing.pairs];
		both[0] = arm_find_run(&comparison->arms[0], pair);
		both[1] = arm_find_run(&comparison->arms[arm], pair);
		/* The runs from before a --resume have no frames. */
		if (arm_run_is_valid(both[0]) && arm_run_is_valid(both[1]) && both[0]->frame_ns)
			pairing.pairs++;
	}
	while (pairing.pairs >= DESIGN_AMPLE_PAIRS &&
	       pairs_reaching(&pairing, pairing.end) * 2 > pairing.pairs)
		pairing.end++;
	if (pairing.end == pairing.first)
		return;
	comparison->last_paired_frame = MAX(comparison->last_paired_frame, pairing.end - 1);
	pairing.width = (pairing.end - pairing.first - 1) / MAX_COLUMNS + 1;
	size_t count = join_alike(&pairing, bounds, cut(&pairing, bounds));
	for (size_t i = 0; i < count; i++) {
		size_t first = bounds[i];
		size_t end = bounds[i + 1];
		if (count > 1)
			trim(&pairing, &first, &end);
		struct effect effect =
			effect_of(&pairing, first, end,
		                  comparison->alpha / (double)(count * (comparison->arm_count - 1)));
		if ((effect.verdict != VERDICT_SLOWER && effect.verdict != VERDICT_FASTER) ||
		    fabs(effect.change) < comparison->threshold)
			continue;
		effect.arm = arm;
		effect.metric = string_copy(located_metric(comparison->metric));
		effect.dropped_pairs = rounds - effect.pairs;
		*ARRAY_APPEND(comparison->ranges, comparison->range_count) =
			(struct frame_range){.first = first, .last = end - 1, .effect = effect};
	}
}

void comparison_locate(struct comparison *comparison)
{
	for (size_t arm = 1; arm < comparison->arm_count; arm++)
		locate_for_arm(comparison, arm);
}
