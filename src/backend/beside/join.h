/* Adds what this machine's side recorded to the recording of the run that it served. */
#pragma once

#include "backend/backend.h"
#include "model/run.h"

/* Returns the measured period on this machine's clock. Both ends are 0 if no frame was measured. */
struct period join_measured_period(const struct backend_context *run);
void join_readings(const struct backend_context *run, const struct run_result *side);
/* Returns whether the run's trace now has that of `side`, which is then spent. */
bool join_traces(const struct backend_context *run, struct trace *side);
