#include "process/ticks.h"

#include <string.h>

#include "base/file.h"
#include "base/units.h"

/* Readings are good to some 20 ns, so the rate is taken over this long, once there has been time. */
#define RATE_SPAN_NS (200 * MILLISECOND_NS)

enum {
	TRIES = 5
};

/* Reads the counter and the clock together several times, and returns the try that took least time. */
static struct tick_reading read_both(const struct ticks *ticks)
{
	struct tick_reading best = {0};
	uint64_t shortest = UINT64_MAX;
	for (size_t i = 0; i < TRIES; i++) {
		uint64_t before = ticks->is_counter ? wire_ticks() : 0;
		int64_t ns = monotonic_ns();
		if (!ticks->is_counter)
			return (struct tick_reading){.ticks = (uint64_t)ns, .ns = ns};
		uint64_t took = wire_ticks() - before;
		if (took < shortest)
			best = (struct tick_reading){.ticks = before + took / 2, .ns = ns};
		shortest = took < shortest ? took : shortest;
	}
	return best;
}

void ticks_init(struct ticks *ticks)
{
	char source[64];
	file_read_start("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
	                sizeof(source));
	bool is_counter = strcmp(source, "tsc") == 0 || strcmp(source, "arch_sys_counter") == 0;
	*ticks = (struct ticks){.is_counter = is_counter, .ns_per_tick = 1};
	ticks->base = ticks->latest = read_both(ticks);
}

void ticks_use_clock(struct ticks *ticks)
{
	*ticks = (struct ticks){.ns_per_tick = 1};
	ticks->base = ticks->latest = read_both(ticks);
}

void ticks_update(struct ticks *ticks)
{
	struct tick_reading now = read_both(ticks);
	if (ticks->latest.ns - ticks->base.ns > 2 * RATE_SPAN_NS) {
		/* Along the line that was last fitted. */
		ticks->base.ticks =
			ticks->latest.ticks - (uint64_t)((double)RATE_SPAN_NS / ticks->ns_per_tick);
		ticks->base.ns = ticks->latest.ns - RATE_SPAN_NS;
	}
	if (now.ticks > ticks->base.ticks && now.ns > ticks->base.ns)
		ticks->ns_per_tick =
			(double)(now.ns - ticks->base.ns) / (double)(now.ticks - ticks->base.ticks);
	ticks->latest = now;
}
