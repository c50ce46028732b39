/* Lays the blocks of one live launch out. For the files of experiment/ alone. */
#pragma once

#include "experiment/plan.h"
#include "experiment/schedules.h"

enum {
	/* A launch is planned with at least so many rounds, each with one usual block of every arm. */
	BLOCKS_MIN_ROUNDS = 6
};

/*
 * After a lead-in of the first arm come rounds, each in a random order and of a random length. A few, at
 * random places, have stretches in place of usual blocks. Sets the length of the run that plays them.
 */
void blocks_plan(const struct plan *plan, struct scheduler *scheduler, struct switching *switching,
                 struct length *length);
/* The frames that a launch needs at least. */
double blocks_min_frames(const struct scheduler *scheduler);
