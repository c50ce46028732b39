/* Another machine's clock against this one's, from round trips. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The other clock was read between the two readings of this one. No time is negative or above 2^61. */
struct round_trip {
	int64_t sent_ns, received_ns, remote_ns;
};

enum {
	CLOCK_FIT_KNOTS = 64
};

/* Straight between the fastest trips. Zeroed storage leaves times as they are. */
struct clock_fit {
	size_t count;
	struct {
		int64_t local_ns, offset_ns;
	} knots[CLOCK_FIT_KNOTS];
	int64_t bound_ns; /* of the error, between the first knot and the last */
	double drift;     /* how much faster the other clock runs; NaN from one knot */
};

/* Of trips in their order: the first `before` came before the run, and the last `after` after it. */
void clock_fit_compute(struct clock_fit *fit, const struct round_trip *trips, size_t count, size_t before,
                       size_t after);
/* What to add to a time of this clock. */
int64_t clock_fit_offset_ns(const struct clock_fit *fit, int64_t local_ns);
