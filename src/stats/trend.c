#include "stats/trend.h"

#include <math.h>
#include <stdbool.h>

#include "stats/summary.h"

/* Beyond this the estimate says more about the curve's shape than about noise. */
#define MAX_CORRELATION 0.9
/* A stretch is a burst if leaving it out removes this much of the scatter about the line. */
#define BURST_SHARE_OF_SCATTER 0.5
/* In median deviations: about three standard ones, so that a stray value does not drown the rest. */
#define RESIDUAL_LIMIT 4.5

enum {
	LONGEST_BURST_ONE_IN = 4,
	MIN_VALUES_FOR_BURSTS = 12
};

struct points {
	double x[TREND_MAX_VALUES], y[TREND_MAX_VALUES];
	size_t count;
};

/* Least squares. */
struct line {
	double start, slope, scatter, x_squares;
};

static struct points points_without(const double *values, size_t count, size_t first, size_t length)
{
	struct points points = {0};
	for (size_t i = 0; i < count; i++) {
		if (i >= first && i < first + length)
			continue;
		points.x[points.count] = (double)i + 0.5;
		points.y[points.count++] = values[i];
	}
	return points;
}

static struct line line_through(const struct points *points)
{
	double mean_x = summary_mean(points->x, points->count);
	double mean_y = summary_mean(points->y, points->count);
	double x_squares = 0;
	double y_squares = 0;
	double products = 0;
	for (size_t i = 0; i < points->count; i++) {
		x_squares += (points->x[i] - mean_x) * (points->x[i] - mean_x);
		y_squares += (points->y[i] - mean_y) * (points->y[i] - mean_y);
		products += (points->x[i] - mean_x) * (points->y[i] - mean_y);
	}
	double slope = products / x_squares;
	return (struct line){mean_y - slope * mean_x, slope, y_squares - slope * products, x_squares};
}

/* Disturbances only add, and last a while. Near either end, even a median of slopes would follow one. */
static struct points points_without_burst(const double *values, size_t count)
{
	struct points best = points_without(values, count, 0, 0);
	double min_scatter = line_through(&best).scatter * (1 - BURST_SHARE_OF_SCATTER);
	for (size_t length = 1; count >= MIN_VALUES_FOR_BURSTS && length <= count / LONGEST_BURST_ONE_IN;
	     length++) {
		for (size_t first = 0; first + length <= count; first++) {
			struct points rest = points_without(values, count, first, length);
			struct line line = line_through(&rest);
			bool lies_above = true;
			for (size_t i = first; i < first + length; i++)
				lies_above =
					lies_above && values[i] > line.start + line.slope * ((double)i + 0.5);
			if (lies_above && line.scatter < min_scatter) {
				min_scatter = line.scatter;
				best = rest;
			}
		}
	}
	return best;
}

static double strength_of(const struct points *points, double start, double slope)
{
	double residuals[TREND_MAX_VALUES] = {0};
	double sizes[TREND_MAX_VALUES];
	double squares = 0;
	double products = 0;
	for (size_t i = 0; i < points->count; i++)
		sizes[i] = fabs(residuals[i] = points->y[i] - start - slope * points->x[i]);
	double limit = RESIDUAL_LIMIT * summary_select(sizes, points->count, 500);
	for (size_t i = 0; i < points->count; i++) {
		residuals[i] = fmin(fmax(residuals[i], -limit), limit);
		squares += residuals[i] * residuals[i];
		products += i > 0 ? residuals[i] * residuals[i - 1] : 0;
	}
	double correlation = fmin(fmax(products / squares, 0), MAX_CORRELATION);
	double variance = squares / ((double)points->count - 2) / line_through(points).x_squares *
	                  (1 + correlation) / (1 - correlation);
	return slope == 0 ? 0 : slope / sqrt(variance);
}

struct trend trend_fit(const double *values, size_t count)
{
	struct points points = points_without_burst(values, count);
	double slopes[TREND_MAX_VALUES * TREND_MAX_VALUES / 2];
	double starts[TREND_MAX_VALUES];
	size_t pairs = 0;
	double agreement = 0;
	for (size_t later = 1; later < points.count; later++) {
		for (size_t earlier = 0; earlier < later; earlier++) {
			double rise = points.y[later] - points.y[earlier];
			slopes[pairs++] = rise / (points.x[later] - points.x[earlier]);
			agreement += (rise > 0) - (rise < 0);
		}
	}
	double slope = summary_select(slopes, pairs, 500);
	for (size_t i = 0; i < points.count; i++)
		starts[i] = points.y[i] - slope * points.x[i];
	double start = summary_select(starts, points.count, 500);
	return (struct trend){start, slope * (double)count, agreement / (double)pairs,
	                      strength_of(&points, start, slope)};
}
