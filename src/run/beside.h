/*
 * This machine's side of a run that is made elsewhere, or that a VM or a render server serves: a run of its
 * own in the folder local/, whose program is the --beside command or none. For run/ alone. All do nothing
 * without one.
 */
#pragma once

#include "base/error.h"
#include "stats/clock_fit.h"

struct run;
struct beside;

/* Waits until the command is ready. */
bool beside_start(struct run *run, struct error *error);
bool beside_step(struct run *run, struct error *error);
bool beside_has_gone(const struct run *run);
bool beside_stop_sampling(struct run *run, struct error *error);
/* For a run whose own result is complete: adds this side's to it and to its trace. */
bool beside_join(struct run *run, const struct clock_fit *clock, struct error *error);
void beside_destroy(struct beside *beside);
