/* Defines a period of time on CLOCK_MONOTONIC. */
#pragma once

#include <stdint.h>

struct period {
	int64_t from_ns, to_ns;
};
