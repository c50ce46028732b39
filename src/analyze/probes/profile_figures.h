/* Computes the tables and metrics of --with stacks and --with sched. */
#pragma once

#include "analyze/frames/measured.h"
#include "model/profile.h"

/* In the last column of the threads' table. */
#define ROLE_PRESENTS "presents"
#define ROLE_UPSTREAM "upstream"

void profile_measure_functions(const struct profile *profile, const struct measured *measured);
void profile_measure_threads(const struct profile *profile, const struct measured *measured);
void profile_measure_waits(const struct profile *profile, const struct measured *measured);
void profile_measure_wakes(const struct profile *profile, const struct measured *measured);
/*
 * Writes folded stacks under their threads' names, in nanoseconds. They cover the measured frames, or the
 * whole run if it has none.
 */
void profile_fold(const struct profile *profile, const struct stack_samples *samples,
                  const struct measured *measured, struct text *into);
