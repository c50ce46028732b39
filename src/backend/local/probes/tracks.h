/* Adds the probes' counters, thread states and stack samples to a run's trace. */
#pragma once

#include "backend/local/probes/totals.h"
#include "backend/local/timeline.h"
#include "model/profile.h"

/* Adds a counter for each series of these probes. */
void tracks_add_series(struct timeline *timeline, const struct probe_totals *probe_totals, unsigned probes);
/* Adds each thread's states, and its stack samples. */
void tracks_add_profile(struct timeline *timeline, const struct profile *profile);
