/*
 * In lockstep the program's clocks leave out the time that it was parked. Drivers and system libraries keep
 * real time, because they hand deadlines to the kernel and compare with its timestamps.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "target/libc.h"

#define CALLER __builtin_return_address(0)

/* How far `clock` lags real time for the code at `caller`. It grows only while the process is stopped. */
int64_t shift_ns(clockid_t clock, const void *caller);
/* clock_gettime() as the code at `caller` is to see it. */
int shift_read(clockid_t clock, struct timespec *time, const void *caller);
struct timespec timespec_plus(struct timespec time, int64_t ns);
