/*
 * Keeps parking from using up or interrupting a wait with a relative time-out:
 *
 *     running   |--- wait ---|                  |-- the rest --| time-out
 *     parked                 |==================|
 *     kernel    |--- wait ------------| time-out, or EINTR at SIGCONT
 *
 * Under a pinned clock, a wait whose time runs out is a sleep.
 */
#pragma once

#include <errno.h>

#include "inject/clock/timespec.h"

struct timeout {
	int64_t asked_ns; /* negative for none */
	int64_t left_ns;  /* for the next call */
	int64_t end_ns;   /* on the running clock */
	int64_t parked_ns;
	int saved_errno;
	bool is_programs; /* system libraries keep real time */
	bool is_pinned;
	bool is_changed; /* `left_ns` is to be passed on in place of what was asked */
};

static inline struct timeout timeout_begin(int64_t asked_ns, const void *caller)
{
	struct timeout timeout = {.asked_ns = asked_ns,
	                          .left_ns = asked_ns,
	                          .parked_ns = shift_parked_ns(),
	                          .saved_errno = errno};
	if (asked_ns < 0)
		return timeout;
	timeout.is_pinned = pin_applies(CLOCK_MONOTONIC, caller);
	if (asked_ns == 0)
		return timeout;
	if (timeout.is_pinned) {
		timeout.left_ns = pin_wait_for(asked_ns);
		timeout.is_changed = true;
	}
	timeout.is_programs = shift_concerns(CLOCK_MONOTONIC, caller);
	timeout.end_ns = shift_running_ns() + timeout.left_ns;
	return timeout;
}

/* Call this after the last wait. timeout_goes_on() makes this call itself. */
static inline void timeout_end(const struct timeout *timeout, bool has_run_out)
{
	if (!has_run_out || !timeout->is_pinned)
		return;
	if (timeout->asked_ns > 0)
		pin_slept(timeout->asked_ns);
	else
		pin_note_idling();
}

/*
 * Returns whether to make the call again. An EINTR is parking's if the process was parked during that very
 * call, as a signal that comes later interrupts the next one.
 */
static inline bool timeout_goes_on(struct timeout *timeout, bool has_run_out, bool is_interrupted)
{
	int64_t parked_ns = shift_parked_ns();
	bool was_parked = parked_ns != timeout->parked_ns;
	timeout->parked_ns = parked_ns;
	if (was_parked && timeout->asked_ns > 0) {
		int64_t left_ns = timeout->end_ns - shift_running_ns();
		timeout->left_ns = left_ns > 0 ? left_ns : 0;
		timeout->is_changed = true;
	}
	bool ran_out_early = has_run_out && timeout->is_programs && timeout->left_ns > 0;
	if (was_parked && (is_interrupted || ran_out_early)) {
		errno = timeout->saved_errno;
		return true;
	}
	timeout_end(timeout, has_run_out);
	return false;
}

/* What to pass on in place of `asked`. `room` must last for the call. */
static inline const struct timespec *timeout_as_timespec(const struct timeout *timeout,
                                                         const struct timespec *asked, struct timespec *room)
{
	if (!timeout->is_changed)
		return asked;
	*room = timespec_plus((struct timespec){0}, timeout->left_ns);
	return room;
}

static inline int timeout_as_milliseconds(const struct timeout *timeout, int asked)
{
	if (!timeout->is_changed)
		return asked;
	/* Real time must not run out early. Pinned time moves on by what was asked in any case. */
	int64_t rounding_ns = timeout->is_pinned ? MILLISECOND_NS / 2 : MILLISECOND_NS - 1;
	return (int)((timeout->left_ns + rounding_ns) / MILLISECOND_NS);
}
