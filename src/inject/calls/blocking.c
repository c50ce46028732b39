#include "inject/calls/blocking.h"

#include <time.h>

#include "inject/calls/exports.h"

#define SLOW_CALL_NS 100000

THREAD_LOCAL struct blocking blocking;

int64_t blocking_read(void)
{
	struct blocking last = blocking;
	struct timespec cpu = {0};
	NEXT(clock_gettime)(CLOCK_THREAD_CPUTIME_ID, &cpu);
	blocking.cpu_ns = cpu.tv_sec * INT64_C(1000000000) + cpu.tv_nsec;
	blocking.wall_ns = framelab_now_ns();
	blocking.ticks = tally_ticks();
	int64_t passed_ns = blocking.wall_ns - last.wall_ns;
	if (!last.wall_ns || passed_ns <= 0)
		return 0;
	if (!blocking.slow_ticks || passed_ns >= SLOW_CALL_NS)
		blocking.slow_ticks =
			(uint64_t)((double)(blocking.ticks - last.ticks) / (double)passed_ns * SLOW_CALL_NS);
	return passed_ns - (blocking.cpu_ns - last.cpu_ns);
}
