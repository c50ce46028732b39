/* The ways to ask for the time. */
#include <sys/time.h>

#include "target/clock/shift.h"

EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
	return shift_read(clock, time, READER);
}

EXPORT int gettimeofday(struct timeval *restrict time, void *restrict zone)
{
	struct timeval real;
	struct timespec now;
	/* The header promises that this is not NULL, but old programs pass NULL to get the zone alone. */
	struct timeval *volatile into = time;
	if (zone && NEXT(gettimeofday)(&real, zone) != 0)
		return -1;
	if (into && shift_read(CLOCK_REALTIME, &now, READER) == 0)
		*into = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
	return 0;
}

EXPORT time_t time(time_t *into)
{
	struct timespec now = {0};
	shift_read(CLOCK_REALTIME, &now, READER);
	if (into)
		*into = now.tv_sec;
	return now.tv_sec;
}

EXPORT int timespec_get(struct timespec *time, int base)
{
	if (base != TIME_UTC)
		return NEXT(timespec_get)(time, base);
	return shift_read(CLOCK_REALTIME, time, READER) == 0 ? base : 0;
}

/* The program and its driver share libstdc++. Only its caller tells which of them is asking. */
EXPORT int64_t steady_clock_now(void) __asm__("_ZNSt6chrono3_V212steady_clock3nowEv");
EXPORT int64_t system_clock_now(void) __asm__("_ZNSt6chrono3_V212system_clock3nowEv");

static int64_t read_ns(clockid_t clock, struct reader reader)
{
	struct timespec now = {0};
	shift_read(clock, &now, reader);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int64_t steady_clock_now(void)
{
	return read_ns(CLOCK_MONOTONIC, READER);
}

int64_t system_clock_now(void)
{
	return read_ns(CLOCK_REALTIME, READER);
}
