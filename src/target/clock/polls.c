/* Under a pinned clock, a wait for events whose time runs out is a sleep. */
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "target/clock/timespec.h"

struct patience {
	int64_t asked_ns; /* negative for a wait that is left as it is */
	int64_t real_ns;
};

static struct patience patience_of(int64_t asked_ns, const void *caller)
{
	if (asked_ns < 0 || !pin_applies(CLOCK_MONOTONIC, caller))
		return (struct patience){-1, asked_ns};
	return (struct patience){asked_ns, asked_ns ? pin_wait_for(asked_ns) : 0};
}

static int noted(int ready, struct patience patience)
{
	if (ready == 0 && patience.asked_ns > 0)
		pin_slept(patience.asked_ns);
	else if (ready == 0 && patience.asked_ns == 0)
		pin_note_idling();
	return ready;
}

#define IN_MILLISECONDS(name, parameters, arguments)                                                         \
	EXPORT int name parameters                                                                           \
	{                                                                                                    \
		struct patience patience = patience_of(length * MILLISECOND_NS, CALLER);                     \
		if (patience.asked_ns > 0)                                                                   \
			length = (int)((patience.real_ns + MILLISECOND_NS / 2) / MILLISECOND_NS);            \
		__typeof__(&(name)) next = NEXT(name);                                                       \
		return noted(next arguments, patience);                                                      \
	}

#define IN_TIMESPEC(name, parameters, arguments)                                                             \
	EXPORT int name parameters                                                                           \
	{                                                                                                    \
		struct patience patience = patience_of(timespec_length_ns(length), CALLER);                  \
		struct timespec real = timespec_plus((struct timespec){0}, patience.real_ns);                \
		length = patience.asked_ns > 0 ? &real : length;                                             \
		__typeof__(&(name)) next = NEXT(name);                                                       \
		return noted(next arguments, patience);                                                      \
	}

#define LENGTH const struct timespec *length

#ifdef LIBC_TIME64
#define PPOLL_CHK "__ppoll64_chk"
#else
#define PPOLL_CHK "__ppoll_chk"
#endif

/* What poll() and ppoll() become with _FORTIFY_SOURCE. */
EXPORT int __poll_chk(struct pollfd *fds, nfds_t count, int length, size_t size);
EXPORT int __ppoll_chk(struct pollfd *fds, nfds_t count, LENGTH, const sigset_t *mask,
                       size_t size) __asm__(PPOLL_CHK);

/* clang-format off */
IN_TIMESPEC(ppoll, (struct pollfd *f, nfds_t n, LENGTH, const sigset_t *m), (f, n, length, m))
IN_TIMESPEC(__ppoll_chk, (struct pollfd *f, nfds_t n, LENGTH, const sigset_t *m, size_t s), (f, n, length, m, s))
IN_TIMESPEC(pselect, (int n, fd_set *r, fd_set *w, fd_set *e, LENGTH, const sigset_t *m), (n, r, w, e, length, m))
/* clang-format on */

EXPORT int select(int count, fd_set *restrict reads, fd_set *restrict writes, fd_set *restrict errors,
                  struct timeval *restrict length)
{
	bool is_sound = length && length->tv_sec >= 0 && length->tv_sec < INT32_MAX && length->tv_usec >= 0 &&
	                length->tv_usec < INT32_MAX;
	struct patience patience = patience_of(
		is_sound ? length->tv_sec * SECOND_NS + length->tv_usec * MICROSECOND_NS : -1, CALLER);
	/* Linux writes to it in any case. */
	if (is_sound && patience.asked_ns > 0)
		*length = (struct timeval){patience.real_ns / SECOND_NS,
		                           patience.real_ns % SECOND_NS / MICROSECOND_NS};
	return noted(NEXT(select)(count, reads, writes, errors, length), patience);
}

#ifndef LIBC_TIME64
/* clang-format off */
IN_MILLISECONDS(poll, (struct pollfd *f, nfds_t n, int length), (f, n, length))
IN_MILLISECONDS(__poll_chk, (struct pollfd *f, nfds_t n, int length, size_t s), (f, n, length, s))
IN_MILLISECONDS(epoll_wait, (int f, struct epoll_event *e, int n, int length), (f, e, n, length))
IN_MILLISECONDS(epoll_pwait, (int f, struct epoll_event *e, int n, int length, const sigset_t *m), (f, e, n, length, m))
/* clang-format on */

EXPORT int sched_yield(void)
{
	if (pin_applies(CLOCK_MONOTONIC, CALLER))
		pin_note_idling();
	return NEXT(sched_yield)();
}

/* Programs that came from Windows take it for the time that has passed. */
EXPORT clock_t clock(void)
{
	if (!pin_applies(CLOCK_MONOTONIC, CALLER))
		return NEXT(clock)();
	return (clock_t)(pin_read_ns(READER) / (SECOND_NS / CLOCKS_PER_SEC));
}
#endif
