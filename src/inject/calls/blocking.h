/*
 * Finds how much of a slow call the thread spent off the CPU. A call that has to wait for earlier draws, as a
 * blit or an upload may, would otherwise be blamed for them. Reading a thread's CPU time is a system call, so
 * it is done only now and then, and after a call that was slow.
 *
 *     calls        | | || | | |  |--------- slow ---------|
 *     readings     ^         ^                            ^
 */
#pragma once

#include "inject/tally/tally.h"

struct blocking {
	uint64_t ticks; /* of the last reading */
	int64_t wall_ns, cpu_ns;
	uint64_t slow_ticks; /* what counts as slow, and the time between readings; 0 until it is known */
};

extern THREAD_LOCAL struct blocking blocking;

/* Takes a reading. Returns the time off the CPU since the last one. */
int64_t blocking_read(void);

/* Returns the ticks at which the call begins. */
static inline uint64_t blocking_begin_call(void)
{
	uint64_t ticks = tally_ticks();
	if (__builtin_expect(ticks - blocking.ticks < blocking.slow_ticks, 1))
		return ticks;
	blocking_read();
	return blocking.ticks;
}
