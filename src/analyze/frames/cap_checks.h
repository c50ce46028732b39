/* Works out how busy a run's frames were, and whether a cap held them. */
#pragma once

#include "analyze/period.h"
#include "model/run.h"

/* Sets frames/busy_mean_ns, and the cap's state, metrics and finding. The other metrics must be there
 * already. */
void cap_checks(struct run_result *result, const double *intervals_ns, struct period period);
