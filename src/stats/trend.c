#include "stats/trend.h"

#include <math.h>

#include "stats/summary.h"

/* Beyond this the estimate says more about the curve's shape than about noise. */
#define MOST_CORRELATION 0.9

static double strength_of(const double *residuals, size_t count, double slope)
{
	double n = (double)count;
	double mean = summary_mean(residuals, count);
	double squares = 0;
	double products = 0;
	for (size_t i = 0; i < count; i++) {
		squares += (residuals[i] - mean) * (residuals[i] - mean);
		products += i > 0 ? (residuals[i] - mean) * (residuals[i - 1] - mean) : 0;
	}
	double correlation = fmin(fmax(products / squares, 0), MOST_CORRELATION);
	double variance = squares / (n - 2) / (n * (n * n - 1) / 12) * (1 + correlation) / (1 - correlation);
	return slope == 0 ? 0 : slope / sqrt(variance);
}

struct trend trend_fit(const double *values, size_t count)
{
	double slopes[TREND_MOST_VALUES * TREND_MOST_VALUES / 2];
	double residuals[TREND_MOST_VALUES] = {0};
	double sizes[TREND_MOST_VALUES];
	size_t pairs = 0;
	double agreement = 0;
	for (size_t later = 1; later < count; later++) {
		for (size_t earlier = 0; earlier < later; earlier++) {
			slopes[pairs++] = (values[later] - values[earlier]) / (double)(later - earlier);
			agreement += (values[later] > values[earlier]) - (values[later] < values[earlier]);
		}
	}
	double slope = summary_select(slopes, pairs, 500);
	for (size_t i = 0; i < count; i++)
		sizes[i] = residuals[i] = values[i] - slope * ((double)i + 0.5);
	double start = summary_select(sizes, count, 500);
	for (size_t i = 0; i < count; i++)
		sizes[i] = fabs(residuals[i] - start);
	/* About three standard deviations, so that a burst in one window does not drown the rest. */
	double limit = 4.5 * summary_select(sizes, count, 500);
	for (size_t i = 0; i < count; i++)
		residuals[i] = fmin(fmax(residuals[i] - start, -limit), limit);
	return (struct trend){start, slope * (double)count, agreement / (double)pairs,
	                      strength_of(residuals, count, slope)};
}
