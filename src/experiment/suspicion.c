#include "experiment/suspicion.h"

#include <math.h>

#include "analyze/compare/overall.h"
#include "stats/summary.h"

/* A few pairs say little about their own noise, so that of the other workloads counts as this many more. */
#define PRIOR_PAIRS 2
/* The median of variances from two pairs each is about this share of the true variance. */
#define MEDIAN_SHARE 0.45
#define MIN_VARIANCE 1e-8
#define STRONG_SCORE 1.5

void suspicion_add_variances(const struct comparison *comparison, struct values *variances)
{
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		AUTO_VALUES struct values ratios = comparison_log_ratios(comparison, arm);
		if (ratios.count >= DESIGN_MIN_PAIRS)
			values_add(variances, pow(summary_deviation(ratios.items, ratios.count), 2));
	}
}

double suspicion_usual_variance(struct values *variances)
{
	if (variances->count == 0)
		return MIN_VARIANCE;
	double median = summary_select_at(variances->items, variances->count, variances->count / 2);
	return fmax(median / MEDIAN_SHARE, MIN_VARIANCE);
}

static double score_of(const struct comparison *comparison, size_t arm, double usual_variance)
{
	AUTO_VALUES struct values ratios = comparison_log_ratios(comparison, arm);
	const struct effect *effect = comparison_find_effect(comparison, arm, comparison->metric);
	if (!effect)
		return -INFINITY;
	/* Comparisons that have no ratios take turns. */
	if (ratios.count == 0)
		return -(double)effect->pairs;
	double pairs = (double)ratios.count;
	double squares = pow(summary_deviation(ratios.items, ratios.count), 2) * (pairs - 1);
	double variance = (squares + PRIOR_PAIRS * usual_variance) / (pairs - 1 + PRIOR_PAIRS);
	double excess = fabs(summary_mean(ratios.items, ratios.count)) - log1p(comparison->threshold);
	double score = excess / sqrt(variance / pairs);
	/* An arm with a verdict goes on only for a lesser question, such as its stutter. */
	if (effect->verdict != VERDICT_INCONCLUSIVE && ratios.count >= DESIGN_AMPLE_PAIRS)
		return fmin(score, 0);
	return score;
}

struct suspicion suspicion_of(const struct comparison *comparison, double usual_variance)
{
	double score = -INFINITY;
	for (size_t arm = 1; arm < comparison->arm_count; arm++)
		score = fmax(score, score_of(comparison, arm, usual_variance));
	return (struct suspicion){.score = score, .is_strong = score >= STRONG_SCORE};
}
