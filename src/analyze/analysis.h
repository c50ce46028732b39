/*
 * Everything that follows from a run's frames, samples and pictures, for a live run and a stored one alike.
 */
#pragma once

#include "model/run.h"

/*
 * For the result's stream and window. Metrics and findings that it gave before are replaced; those that
 * needed the live run stay.
 */
void analysis_run(struct run_result *result);
/* Turns the findings that the user has allowed into notes. */
void analysis_apply_allowances(struct run_result *result);
