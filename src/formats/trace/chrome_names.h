/* Names the keys by which a JSON trace's "metadata" gives its clock. The offsets are framelab's addition. */
#pragma once

#include "model/trace.h"

#define CHROME_CLOCK_DOMAIN "clock-domain"
#define CHROME_MONOTONIC "LINUX_CLOCK_MONOTONIC"
#define CHROME_CLOCK_OFFSETS "clock-offsets-ns"

/* Returns NULL for a clock that has no name. */
static inline const char *chrome_clock_name(size_t clock)
{
	static const char *const names[TRACE_CLOCK_COUNT] = {
		[TRACE_CLOCK_REALTIME] = "realtime",
		[TRACE_CLOCK_MONOTONIC] = "monotonic",
		[TRACE_CLOCK_BOOTTIME] = "boottime",
	};
	return names[clock];
}
