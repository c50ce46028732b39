#include "stats/sequence.h"

#include <math.h>

/*
 * The prior's variance depends on alpha alone, never on the data. 1/√alpha keeps the interval finite at five
 * samples for every alpha, and the 95% interval near its narrowest from five to ten, where most comparisons
 * end.
 */
static double prior_variance(double alpha)
{
	return 1 / sqrt(alpha);
}

/* How many standard errors the interval reaches to each side. Finite from SEQUENCE_MIN_SAMPLES on. */
static double sequence_multiplier(size_t count, double alpha)
{
	if (count < SEQUENCE_MIN_SAMPLES)
		return INFINITY;
	double n = (double)count;
	double spread = 1 + n * prior_variance(alpha);
	double excess = expm1((log(spread) - 2 * log(alpha)) / n);
	return sqrt((n - 1) * excess / (1 - (1 + excess) / spread));
}

double sequence_half_width(double deviation, size_t count, double alpha)
{
	double multiplier = sequence_multiplier(count, alpha);
	return isinf(multiplier) ? INFINITY : multiplier * deviation / sqrt((double)count);
}

size_t sequence_samples_needed(double deviation, double half_width, double alpha)
{
	size_t too_few = SEQUENCE_MIN_SAMPLES - 1;
	size_t enough = 1000000000;
	if (sequence_half_width(deviation, enough, alpha) >= half_width)
		return 0;
	while (enough - too_few > 1) {
		size_t middle = too_few + (enough - too_few) / 2;
		if (sequence_half_width(deviation, middle, alpha) < half_width)
			enough = middle;
		else
			too_few = middle;
	}
	return enough;
}
