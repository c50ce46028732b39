/* Checks whether the host was fit to measure on, both for a run and for `doctor`. */
#pragma once

#include "analyze/period.h"
#include "model/findings.h"
#include "model/observations.h"

/* Replaces the findings that it gave before. */
void host_checks(const struct observations *seen, struct period period, int64_t cpu_count,
                 struct findings *findings);
