/* The results that a program gives itself: what it prints for a scenario's parser, and the trace that it
 * writes. */
#pragma once

#include "backend/spec.h"

/* From the run's folder into its recording: the readings, or the findings that say why there are none. */
bool program_results_read(const struct run_spec *spec, struct recording *recording, struct error *error);
/* What is observed must be as in an earlier run: its `observed`, joined by "; ". `earlier` may be NULL. */
void program_results_check_observed(const struct recording *recording, const char *earlier,
                                    struct findings *into);
