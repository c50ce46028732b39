/*
 * The kernel's timers run on while a process is stopped, so the thread that parks disarms those that the
 * program has set, and arms them again with the time that they had left.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "inject/libc.h"

enum timer_kind {
	TIMER_OF_DESCRIPTOR,
	TIMER_OF_POSIX,
	TIMER_OF_ALARM /* alarm() and ITIMER_REAL, of which a process has one */
};

struct tracked_timer;

/*
 * These two bracket a call of the program's that sets or deletes a timer. They are safe in a signal handler.
 * A timer that finds no room gives NULL, and runs on.
 */
struct tracked_timer *timers_enter(enum timer_kind kind, uintptr_t handle);
void timers_leave(struct tracked_timer *timer, bool is_kept);

/* The hooks call these around the wait at the breakpoint. */
EXPORT void framelab_timers_pause(void);
EXPORT void framelab_timers_resume(void);
