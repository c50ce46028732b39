#include "analyze/compare/overall.h"

#include <math.h>

#include "analyze/compare/effect.h"
#include "base/memory.h"
#include "stats/student.h"
#include "stats/summary.h"

struct values comparison_log_ratios(const struct comparison *comparison, size_t arm)
{
	struct values ratios = {0};
	for (size_t pair = comparison->first_pair; pair <= comparison->last_pair; pair++) {
		const struct arm_run *a = arm_find_run(&comparison->arms[0], pair);
		const struct arm_run *b = arm_find_run(&comparison->arms[arm], pair);
		if (!arm_run_is_valid(a) || !arm_run_is_valid(b))
			continue;
		double baseline = metrics_value(&a->metrics, comparison->metric);
		double value = metrics_value(&b->metrics, comparison->metric);
		if (baseline <= 0 || value <= 0) {
			values_finish(&ratios);
			return (struct values){0};
		}
		if (!isnan(baseline) && !isnan(value))
			values_add(&ratios, log(value / baseline));
	}
	return ratios;
}

/* A comparison stretches its interval where its turns may mislead, and no number of workloads cures that. */
static void add_widening(struct overall_sums *sums, const struct comparison *comparison,
                         const struct effect *effect)
{
	struct effect plain = comparison_effect(comparison, effect->arm, comparison->metric,
	                                        comparison->alpha / (double)(comparison->arm_count - 1));
	sums->widened_down += fmax(log1p(plain.low) - log1p(effect->low), 0);
	sums->widened_up += fmax(log1p(effect->high) - log1p(plain.high), 0);
}

bool overall_add(struct overall_sums *sums, const struct comparison *comparison, size_t arm,
                 size_t first_pairs)
{
	AUTO_VALUES struct values ratios = comparison_log_ratios(comparison, arm);
	const struct effect *effect = comparison_find_effect(comparison, arm, comparison->metric);
	if (!effect || ratios.count < DESIGN_MIN_PAIRS || metric_traits(comparison->metric).is_count)
		return false;
	size_t taken = MIN(first_pairs, ratios.count);
	size_t noisier = ratios.count;
	/* An outlier among the first pairs draws more pairs, which would hide it from the interval alone. */
	if (summary_deviation(ratios.items, taken) > summary_deviation(ratios.items, ratios.count))
		noisier = taken;
	double variance = pow(summary_deviation(ratios.items, noisier), 2) / (double)taken;
	sums->count++;
	sums->means += summary_mean(ratios.items, taken);
	sums->variances += variance;
	sums->variances_of_variances += variance * variance / (double)(noisier - 1);
	sums->last = *effect;
	if (findings_find(&comparison->findings, FINDING_TURNS_DISAGREE) ||
	    findings_find(&comparison->findings, FINDING_PLAY_CUT_SHORT))
		add_widening(sums, comparison, effect);
	return true;
}

/* Welch's interval, with Satterthwaite's degrees of freedom rounded down. */
static double half_width_of(const struct overall_sums *sums, double alpha)
{
	double freedom = sums->variances * sums->variances / sums->variances_of_variances;
	return student_quantile(alpha, (size_t)fmax(freedom, 1)) * sqrt(sums->variances) /
	       (double)sums->count;
}

struct effect overall_effect(const struct overall_sums *sums, const struct comparison *outline, size_t arm,
                             double alpha)
{
	struct effect effect = {.arm = arm, .change = NAN, .low = NAN, .high = NAN, .difference = NAN};
	double count = (double)sums->count;
	if (sums->count == 0)
		return effect;
	if (sums->count == 1) {
		effect.change = sums->last.change;
		effect.low = sums->last.low;
		effect.high = sums->last.high;
		effect.verdict = sums->last.verdict;
		return effect;
	}
	double mean = sums->means / count;
	effect.change = expm1(mean);
	/* Pairs that all tie come from a coarse metric, and do not show its noise. */
	if (!(sums->variances_of_variances > 0))
		return effect;
	double half_width = half_width_of(sums, alpha);
	effect.low = expm1(mean - half_width - sums->widened_down / count);
	effect.high = expm1(mean + half_width + sums->widened_up / count);
	effect.metric = outline->metric;
	effect_widen(&effect, effect.change, outline->threshold);
	effect.metric = NULL;
	return effect;
}
