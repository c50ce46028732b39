#include "experiment/steadiness.h"

#include <math.h>

#include "stats/summary.h"

/* The first part may be off by the threshold, or by this share of a larger change. */
#define TOLERATED_SHARE 0.1
#define STANDARD_ERRORS 1.7
#define REFUTING_ERRORS 2.5
#define PLAIN_DEPARTURE 0.12

static double log_ratio_of(const struct play_slices *baseline, const struct play_slices *arm, size_t first,
                           size_t end)
{
	struct frame_sum sums[2] = {0};
	for (size_t i = first; i < end; i++) {
		frame_sum_add(&sums[0], baseline->items[i]);
		frame_sum_add(&sums[1], arm->items[i]);
	}
	return log(sums[1].ns / sums[1].frames) - log(sums[0].ns / sums[0].frames);
}

void steadiness_add(struct steadiness *steadiness, const struct play_slices *baseline,
                    const struct play_slices *arm)
{
	double ratios[PLAY_SLICES];
	double whole = log_ratio_of(baseline, arm, 0, PLAY_SLICES);
	for (size_t i = 0; i < PLAY_SLICES; i++) {
		ratios[i] = log_ratio_of(baseline, arm, i, i + 1);
		/* A slice without a frame lay within a freeze, and such a pair shows nothing to be steady. */
		if (!isfinite(ratios[i]))
			return;
	}
	for (size_t i = 1; i < PLAY_SLICES; i++)
		steadiness->jitter += pow(ratios[i] - ratios[i - 1], 2) / 2 / (PLAY_SLICES - 1);
	steadiness->pairs++;
	steadiness->change += whole;
	steadiness->change_squares += whole * whole;
	steadiness->variance += pow(summary_deviation(ratios, PLAY_SLICES), 2);
	for (size_t slices = 1; slices < PLAY_SLICES; slices++)
		steadiness->departures[slices] += log_ratio_of(baseline, arm, 0, slices) - whole;
}

static double error_of_departure(const struct steadiness *steadiness, double variance, size_t slices)
{
	return sqrt(variance * (1.0 / (double)slices - 1.0 / PLAY_SLICES)) / steadiness->pairs;
}

bool steadiness_is_shown(const struct steadiness *steadiness, size_t slices, double threshold)
{
	double pairs = steadiness->pairs;
	if (pairs == 0)
		return false;
	double error = error_of_departure(steadiness, steadiness->variance, slices);
	double tolerance = fmax(log1p(threshold), TOLERATED_SHARE * fabs(steadiness->change / pairs));
	return fabs(steadiness->departures[slices] / pairs) + STANDARD_ERRORS * error <= tolerance;
}

bool steadiness_is_plausible(const struct steadiness *steadiness, size_t slices)
{
	return steadiness->pairs > 0 &&
	       fabs(steadiness->departures[slices] / steadiness->pairs) <= PLAIN_DEPARTURE;
}

bool steadiness_is_refuted(const struct steadiness *steadiness, size_t slices)
{
	double error = error_of_departure(steadiness, steadiness->jitter, slices);
	return fabs(steadiness->departures[slices] / steadiness->pairs) > REFUTING_ERRORS * error;
}
