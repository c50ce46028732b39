/* Takes up a stored comparison that has no verdict yet, so that its pairs go on counting. */
#pragma once

#include "experiment/plan.h"
#include "experiment/schedules.h"

/* Refuses a comparison that cannot go on, or that was made elsewhere. `host` is this machine. */
bool resume_check(const struct comparison *comparison, const struct host_identity *host, struct error *error);
/* The part of that which asks whether the arms are still made of the same files. */
bool resume_check_files(const struct comparison *comparison, struct error *error);

/* These two are for the engine. The first drops the conclusions, and the runs of a pair that was cut short.
 */
void resume_reopen(const struct plan *plan, struct comparison *comparison);
/* Runs each arm once, and fails unless it works and is still the program that the stored pairs measured. */
bool resume_warm_up(const struct plan *plan, struct scheduler *scheduler, struct error *error);
