/* Prints a run's figures and findings. */
#pragma once

#include "model/run.h"
#include "report/printer.h"

/*
 * `intervals_ns` are the measured frames' in order, for the charts, which reorder them. `folder` may be NULL.
 */
void run_report(struct printer *printer, const struct run_result *result, double *intervals_ns,
                const char *folder);
