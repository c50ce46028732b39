/* Reads a program's own results: what it prints for a scenario's parser, and the trace that it writes. */
#pragma once

#include "backend/spec.h"

/* Adds the readings in the run's folder to the recording, or else findings that say why there are none. */
bool program_results_read(const struct run_spec *spec, struct recording *recording, struct error *error);
/*
 * Adds a finding if the observed lines differ from `earlier`, which is an earlier run's `observed` joined by
 * "; ", or NULL.
 */
void program_results_check_observed(const struct recording *recording, const char *earlier,
                                    struct findings *into);
