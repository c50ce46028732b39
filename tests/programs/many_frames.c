/* many-frames COUNT RATE marks that many frames a second, each with a phase, a scope and a counter. */
#include <framelab/trace.h>
#include <stdlib.h>
#include <time.h>

static long long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int count, char **arguments)
{
	if (count != 3)
		return 2;
	long long frames = strtoll(arguments[1], NULL, 10);
	long long period_ns = 1000000000LL / strtoll(arguments[2], NULL, 10);
	for (long long frame = 0; frame <= frames; frame++) {
		FRAMELAB_PHASE("play");
		FRAMELAB_BEGIN("update");
		for (long long end_ns = now_ns() + period_ns; now_ns() < end_ns;)
			continue;
		FRAMELAB_END();
		FRAMELAB_COUNTER("frame", frame);
		FRAMELAB_FRAME();
	}
	return 0;
}
