#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

#include "stats/random.h"

double summary_mean(const double *values, size_t count)
{
	/* Summing around the first value keeps the mean of equal values exact. */
	double sum = 0;
	for (size_t i = 1; i < count; i++)
		sum += values[i] - values[0];
	return values[0] + sum / (double)count;
}

double summary_deviation(const double *values, size_t count)
{
	double mean = summary_mean(values, count);
	double squares = 0;
	for (size_t i = 0; i < count; i++)
		squares += (values[i] - mean) * (values[i] - mean);
	return count > 1 ? sqrt(squares / (double)(count - 1)) : 0;
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;
	return (a > b) - (a < b);
}

void summary_sort(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
}

static size_t rank_index(size_t count, unsigned thousandths)
{
	size_t rank = (count * thousandths + 999) / 1000;
	return rank > 0 ? rank - 1 : 0;
}

double summary_percentile(const double *sorted, size_t count, unsigned thousandths)
{
	return sorted[rank_index(count, thousandths)];
}

/* Moves the values that are below the bound to the front, without a branch that could be guessed wrong. */
static size_t gather_below(double *values, size_t low, size_t high, double bound)
{
	for (size_t i = low; i < high; i++) {
		double value = values[i];
		values[i] = values[low];
		values[low] = value;
		low += value < bound;
	}
	return low;
}

double summary_select(double *values, size_t count, unsigned thousandths)
{
	return summary_select_at(values, count, rank_index(count, thousandths));
}

void summary_select_all(double *values, size_t count, const unsigned *thousandths, size_t rank_count,
                        double *into)
{
	for (size_t i = 0, low = 0; i < rank_count; low = rank_index(count, thousandths[i++]))
		into[i] =
			summary_select_at(values + low, count - low, rank_index(count, thousandths[i]) - low);
}

/*
 * In a long range, a value a little beyond the wanted one towards the middle, judged from a sample. The
 * larger part then mostly falls away, which halves the work of a random pivot.
 */
/* NOLINTNEXTLINE(misc-no-recursion): the sample is a short range */
static double choose_pivot(const double *values, size_t count, size_t wanted, struct random *random)
{
	enum {
		SAMPLES = 64,
		MARGIN = 3,
		LONG_RANGE = 32 * SAMPLES
	};
	double sample[SAMPLES];
	if (count < LONG_RANGE)
		return values[random_below(random, count)];
	for (size_t i = 0; i < SAMPLES; i++)
		sample[i] = values[random_below(random, count)];
	size_t rank = wanted * SAMPLES / count;
	return summary_select_at(sample, SAMPLES, rank < SAMPLES / 2 ? rank + MARGIN : rank - MARGIN);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
double summary_select_at(double *values, size_t count, size_t wanted)
{
	struct random random = {count};
	size_t low = 0;
	size_t high = count;
	for (;;) {
		double pivot = choose_pivot(values + low, high - low, wanted - low, &random);
		size_t less = gather_below(values, low, high, pivot);
		if (wanted < less) {
			high = less;
		} else if (less > low) {
			low = less;
		} else {
			/* The pivot is the least. Its equals go at once, as vsync makes most values equal. */
			low = gather_below(values, low, high, nextafter(pivot, INFINITY));
			if (wanted < low || low == less)
				return pivot;
		}
	}
}

/* Tukey's far-out fence, but never below the 90th percentile. A steady run has no spread, so the fence is at
 * least 5% away. */
double summary_upper_fence(double *values, size_t count)
{
	double ranks[4];
	summary_select_all(values, count, (const unsigned[]){250, 750, 900, 990}, 4, ranks);
	double fence = ranks[1] + fmax(3 * (ranks[1] - ranks[0]), ranks[1] / 20);
	return fmin(ranks[3], fmax(fence, ranks[2]));
}
