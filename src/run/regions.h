/*
 * Where in the run: the phases, the windows around events, and the checkpoints. For the files of run/ alone.
 */
#pragma once

#include "base/error.h"

struct run;

/* Into the trace, after its frames and before it is sealed. */
void regions_add_phases(struct run *run);
/* Once the trace is sealed. Also saves the checkpoints' screenshots. */
bool regions_analyse(struct run *run, struct error *error);
