/* Converts the times in events to CLOCK_MONOTONIC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wire/events.h"

struct tick_reading {
	uint64_t ticks;
	int64_t ns;
};

struct ticks {
	bool is_counter; /* otherwise they are nanoseconds already */
	struct tick_reading base, latest;
	double ns_per_tick;
};

/* Uses the processor's counter where the kernel trusts it to agree between cores. */
void ticks_init(struct ticks *ticks);
/* Ticks are then nanoseconds of CLOCK_MONOTONIC. */
void ticks_use_clock(struct ticks *ticks);
/* Call this before each batch of events, because the clock's rate is adjusted all the time. */
void ticks_update(struct ticks *ticks);

static inline int64_t ticks_to_ns(const struct ticks *ticks, uint64_t event)
{
	enum {
		SPARE_BITS = 64 - WIRE_TIME_BITS
	};
	int64_t since = (int64_t)((event - ticks->latest.ticks) << SPARE_BITS) >> SPARE_BITS;
	return ticks->latest.ns + (int64_t)((double)since * ticks->ns_per_tick);
}
