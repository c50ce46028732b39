/* Declares the options by which a comparison checks that its arms did the same work. */
#pragma once

#include "experiment/plan.h"
#include "options/options.h"

/* For a struct plan. */
extern const struct option invariant_options[];

/*
 * After run_options_complete(): spells the names of the invariants and of a sweep's counters out, and has
 * every run keep those metrics.
 */
bool invariants_complete(struct plan *plan, struct error *error);
