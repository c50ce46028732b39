/* Stands in for the ntsync device, which older kernels lack: every wait runs to its deadline. */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The device keeps real time, so this library's calls must not reach framelab's wrappers. */
static void sleep_until(uint64_t deadline_ns)
{
	struct timespec deadline = {(time_t)(deadline_ns / 1000000000), (long)(deadline_ns % 1000000000)};
	while (syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) != 0 &&
	       errno == EINTR)
		continue;
}

int ioctl(int fd, unsigned long code, ...)
{
	va_list rest;
	va_start(rest, code);
	const uint64_t *argument = va_arg(rest, void *);
	va_end(rest);
	if (code != 0xc0284e82)
		return (int)syscall(SYS_ioctl, fd, code, argument);
	sleep_until(*argument);
	errno = ETIMEDOUT;
	return -1;
}
