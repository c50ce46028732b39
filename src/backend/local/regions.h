/* Parts of a run that the user has named: the phases, the windows around events, and the checkpoints. */
#pragma once

#include "backend/local/collector.h"
#include "backend/local/triggers.h"

struct regions {
	struct program *program;
	struct timeline *timeline;
	const struct triggers *triggers;
	const struct collector *collector;
};

/* Into the trace, after its frames and before it is sealed. */
void regions_add_phases(struct regions *self);
/* Once the trace is sealed. Also saves the checkpoints' screenshots. */
bool regions_measure(struct regions *self, struct error *error);
