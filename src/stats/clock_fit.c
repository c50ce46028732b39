#include "stats/clock_fit.h"

#include <math.h>
#include <stdlib.h>

enum {
	MIN_BUCKET_TRIPS = 4,
	/* A trip during the run that is slower than the ends' by more would only widen the bound. */
	SLOWNESS_FACTOR = 2
};

static int64_t half_ns(const struct round_trip *trip)
{
	return (trip->received_ns - trip->sent_ns + 1) / 2;
}

static const struct round_trip *fastest(const struct round_trip *trips, size_t count)
{
	const struct round_trip *best = count ? trips : NULL;
	for (size_t i = 1; i < count; i++)
		best = half_ns(&trips[i]) < half_ns(best) ? &trips[i] : best;
	return best;
}

static void add_knot(struct clock_fit *fit, const struct round_trip *trip)
{
	int64_t middle_ns = trip ? trip->sent_ns + half_ns(trip) : 0;
	if (!trip || (fit->count > 0 && middle_ns <= fit->knots[fit->count - 1].local_ns))
		return;
	fit->knots[fit->count].local_ns = middle_ns;
	fit->knots[fit->count++].offset_ns = trip->remote_ns - middle_ns;
	fit->bound_ns = half_ns(trip) > fit->bound_ns ? half_ns(trip) : fit->bound_ns;
}

int64_t clock_fit_offset_ns(const struct clock_fit *fit, int64_t local_ns)
{
	size_t i = 0;
	while (i < fit->count && fit->knots[i].local_ns < local_ns)
		i++;
	if (i == 0 || i == fit->count)
		return fit->knots[i ? i - 1 : 0].offset_ns;
	double share = (double)(local_ns - fit->knots[i - 1].local_ns) /
	               (double)(fit->knots[i].local_ns - fit->knots[i - 1].local_ns);
	return fit->knots[i - 1].offset_ns +
	       (int64_t)(share * (double)(fit->knots[i].offset_ns - fit->knots[i - 1].offset_ns));
}

void clock_fit_compute(struct clock_fit *fit, const struct round_trip *trips, size_t count, size_t before,
                       size_t after)
{
	*fit = (struct clock_fit){.drift = NAN};
	if (!trips)
		return;
	const struct round_trip *first = fastest(trips, before);
	const struct round_trip *last = fastest(trips + count - after, after);
	size_t during = count - before - after;
	size_t buckets = during / MIN_BUCKET_TRIPS < CLOCK_FIT_KNOTS - 2 ? during / MIN_BUCKET_TRIPS
	                                                                 : CLOCK_FIT_KNOTS - 2;
	int64_t excess_ns = 0;
	add_knot(fit, first);
	int64_t slowest_ns =
		(last && half_ns(last) > fit->bound_ns ? half_ns(last) : fit->bound_ns) * SLOWNESS_FACTOR;
	for (size_t i = 0; i < buckets; i++) {
		size_t from = i * during / buckets;
		const struct round_trip *best =
			fastest(trips + before + from, (i + 1) * during / buckets - from);
		/* Without an end, the last trips are all that shows the drift. */
		if (best && (half_ns(best) <= slowest_ns || (!last && i + 1 == buckets)))
			add_knot(fit, best);
	}
	add_knot(fit, last);
	/* Where the line misses a trip, the clock has not run straight. */
	for (size_t i = 0; i < count; i++) {
		int64_t middle_ns = trips[i].sent_ns + half_ns(&trips[i]);
		int64_t miss_ns =
			llabs(trips[i].remote_ns - middle_ns - clock_fit_offset_ns(fit, middle_ns)) -
			half_ns(&trips[i]);
		excess_ns = miss_ns > excess_ns ? miss_ns : excess_ns;
	}
	fit->bound_ns += excess_ns;
	if (fit->count > 1)
		fit->drift = (double)(fit->knots[fit->count - 1].offset_ns - fit->knots[0].offset_ns) /
		             (double)(fit->knots[fit->count - 1].local_ns - fit->knots[0].local_ns);
}
