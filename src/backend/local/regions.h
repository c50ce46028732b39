/* Measures the parts of a run that the user has named: phases, event windows and checkpoints. */
#pragma once

#include "backend/local/collector.h"
#include "backend/local/triggers.h"

struct regions {
	struct program *program;
	struct timeline *timeline;
	const struct triggers *triggers;
	const struct collector *collector;
};

/* Adds the phases to the trace. Call this after its frames are added and before it is sealed. */
void regions_add_phases(struct regions *self);
/* Also saves the checkpoints' screenshots. Call this once the trace is sealed. */
bool regions_measure(struct regions *self, struct error *error);
