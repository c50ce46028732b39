/* From the probe totals to each injected probe's metrics, tables and findings. */
#pragma once

#include "model/profile.h"
#include "run/probes/totals.h"

void figures_of_calls(const struct probe_totals *probe_totals, struct run_result *result);
/* Returns whether the times can be believed. */
bool figures_of_gpu(const struct probe_totals *probe_totals, struct run_result *result);
/* These also give folded stacks. */
void figures_of_allocs(const struct probe_totals *probe_totals, struct profile *profile, struct text *folded);
void figures_of_locks(const struct probe_totals *probe_totals, struct profile *profile, struct text *folded);
