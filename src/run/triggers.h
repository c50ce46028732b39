/*
 * What the user's events set off while the program runs: lines of output become instants and phases, and a
 * visit to a checkpoint is met with a reading. For the files of run/ alone.
 */
#pragma once

#include "base/text.h"
#include "run/events.h"

struct run;

/* The program goes on meanwhile, so it shows the state a moment after the visit. */
struct reading {
	int64_t time_ns;
	double memory_bytes, descriptors;
};

struct triggers {
	struct phase_change *phases;
	size_t phase_count;
	size_t kept_lines;
	struct reading *readings;
	size_t reading_count;
	uint32_t read_round;
	struct strings checkpoints; /* that a pattern's group has named */
};

/* Before the launch. */
void triggers_begin(struct run *run);
/* Takes a reading if a checkpoint has been visited. */
void triggers_step(struct run *run);
void triggers_finish(struct triggers *triggers);
