/* Something to time. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline long long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Returns how long it took. */
static inline long long work_ns(long rounds)
{
	static volatile uint64_t state = 1;
	long long begin_ns = now_ns();
	for (long i = 0; i < rounds; i++)
		state = state * 6364136223846793005U + 1;
	return now_ns() - begin_ns;
}
