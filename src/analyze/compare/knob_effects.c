#include "analyze/compare/knob_effects.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/compare/effect.h"
#include "base/memory.h"
#include "stats/summary.h"

/* A straight line may miss any of the values by this share of their range. */
#define LINEAR_MISS 0.1

/* For each pair in which every arm ran, the mean at each of the knob's values. */
struct levels {
	double (*means)[COMPARISON_MAX_ARMS];
	size_t pairs, count;
};

struct line {
	double start, slope;
};

static struct levels levels_of(const struct comparison *comparison, size_t knob)
{
	size_t rounds = comparison->last_pair + 1 - comparison->first_pair;
	struct levels levels = {.means = memory_zeroed(rounds, sizeof(*levels.means)),
	                        .count = comparison->knobs.items[knob].values.count};
	for (size_t pair = comparison->first_pair; pair <= comparison->last_pair; pair++) {
		double *means = levels.means[levels.pairs];
		bool is_whole = true;
		for (size_t i = 0; i < levels.count; i++)
			means[i] = 0;
		for (size_t arm = 0; arm < comparison->arm_count; arm++) {
			const struct arm_run *run = arm_find_run(&comparison->arms[arm], pair);
			double value = arm_run_is_valid(run)
			                       ? metrics_value(&run->metrics, comparison->metric)
			                       : NAN;
			means[knobs_level_at(&comparison->knobs, knob, arm)] +=
				value * (double)levels.count / (double)comparison->arm_count;
			is_whole = is_whole && !isnan(value);
		}
		levels.pairs += is_whole;
	}
	return levels;
}

static void judge_effect(const struct comparison *comparison, const struct levels *levels, struct knob *knob)
{
	AUTO_FREE double *baseline = memory_zeroed(levels->pairs * 2, sizeof(*baseline));
	double *values = baseline + levels->pairs;
	size_t same = 0;
	for (size_t level = 1; level < levels->count; level++) {
		struct effect effect;
		for (size_t i = 0; i < levels->pairs; i++) {
			baseline[i] = levels->means[i][0];
			values[i] = levels->means[i][level];
		}
		double alpha = comparison->alpha / (double)((levels->count - 1) * comparison->knobs.count);
		effect_compute(&effect, baseline, values, levels->pairs,
		               comparison_rule(comparison, metric_traits(comparison->metric), alpha));
		same += effect.verdict == VERDICT_SAME;
		if (effect.verdict == VERDICT_SLOWER || effect.verdict == VERDICT_FASTER)
			knob->effect = EFFECT_CLEAR;
		if (!(fabs(effect.change) <= fabs(knob->largest_change)))
			knob->largest_change = effect.change;
	}
	knob->effect = same == levels->count - 1 ? EFFECT_NONE : knob->effect;
}

/* Reads a number, or the area of a size such as 640x480. Returns NaN for anything else. */
static double amount_of(const char *value, bool *is_size)
{
	*is_size = false;
	/* strtod() would read this as hexadecimal. */
	if (value[0] == '0' && value[1] == 'x')
		return NAN;
	char *end = NULL;
	double amount = strtod(value, &end);
	if (end == value)
		return NAN;
	*is_size = *end == 'x';
	if (*is_size)
		amount *= strtod(end + 1, &end);
	return !*end && isfinite(amount) ? amount : NAN;
}

static struct line fit(const double *x, const double *y, size_t count, bool in_logs)
{
	double sums[4] = {0};
	for (size_t i = 0; i < count; i++) {
		double across = in_logs ? log(x[i]) : x[i];
		double up = in_logs ? log(y[i]) : y[i];
		sums[0] += across;
		sums[1] += up;
		sums[2] += across * across;
		sums[3] += across * up;
	}
	double slope =
		((double)count * sums[3] - sums[0] * sums[1]) / ((double)count * sums[2] - sums[0] * sums[0]);
	return (struct line){.start = (sums[1] - slope * sums[0]) / (double)count, .slope = slope};
}

/* Each pair gives a line of its own, so the pair stays the unit of replication. */
static struct line fit_all(const struct comparison *comparison, const struct levels *levels,
                           const double *amounts, bool in_logs, double *low, double *high)
{
	AUTO_FREE double *slopes = memory_zeroed(levels->pairs, sizeof(*slopes));
	struct line mean = {0};
	for (size_t i = 0; i < levels->pairs; i++) {
		struct line line = fit(amounts, levels->means[i], levels->count, in_logs);
		slopes[i] = line.slope;
		mean.start += line.start / (double)levels->pairs;
	}
	mean.slope = summary_mean(slopes, levels->pairs);
	double half_width = design_half_width(&comparison->design, summary_deviation(slopes, levels->pairs),
	                                      levels->pairs, comparison->alpha);
	*low = mean.slope - half_width;
	*high = mean.slope + half_width;
	return mean;
}

/*
 * Fits both a power law and a straight line. The scaling is linear if the line passes near the mean at every
 * value of the knob. It is not if the line misses one, or needs a clearly negative fixed cost.
 */
static void judge_scaling(const struct comparison *comparison, const struct levels *levels, struct knob *knob)
{
	double amounts[COMPARISON_MAX_ARMS];
	double min = INFINITY;
	double max = -INFINITY;
	double miss = 0;
	for (size_t i = 0; i < levels->count; i++)
		amounts[i] = amount_of(knob->values.items[i], &knob->is_size);
	knob->exponent =
		fit_all(comparison, levels, amounts, true, &knob->exponent_low, &knob->exponent_high).slope;
	struct line line = fit_all(comparison, levels, amounts, false, &knob->slope_low, &knob->slope_high);
	knob->fixed = line.start;
	knob->slope = line.slope;
	for (size_t level = 0; level < levels->count; level++) {
		double mean = 0;
		for (size_t i = 0; i < levels->pairs; i++)
			mean += levels->means[i][level] / (double)levels->pairs;
		min = fmin(min, mean);
		max = fmax(max, mean);
		miss = fmax(miss, fabs(mean - line.start - line.slope * amounts[level]));
	}
	/* A line with a clearly negative fixed cost is a curve. */
	knob->is_linear =
		isfinite(line.slope) && miss <= (max - min) * LINEAR_MISS && line.start >= -min * LINEAR_MISS;
}

void comparison_judge_knobs(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->knobs.count; i++) {
		struct knob *knob = &comparison->knobs.items[i];
		struct levels levels = levels_of(comparison, i);
		if (levels.pairs > 0) {
			judge_effect(comparison, &levels, knob);
			judge_scaling(comparison, &levels, knob);
		}
		free(levels.means);
	}
}
