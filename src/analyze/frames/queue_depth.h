/*
 * A turn begins with an empty GPU queue. Until that has filled, presents return at the CPU's pace, and the
 * GPU's slower one shows only in the drain at the end. This finds turns that are too short for the queue to
 * fill.
 */
#pragma once

#include "model/frames.h"

struct turn_size {
	uint64_t frames;
	uint64_t discarded; /* the first of those */
};

struct turn {
	uint64_t last_number; /* of the present that it ended on */
	int64_t drain_ns;
};

/* Sums over turns, with times in units of their run's mean frame time. Zeroed storage has none. */
struct backlog {
	double turns, runs;
	double drain;
	double length_squares, length_drain_products, drain_squares; /* about each run's means */
	double ramps, ramp, ramp_squares;                            /* last measured frame less the first */
};

struct backlog backlog_of_run(const struct stream *stream, const struct turn *turns, size_t count);
void backlog_add(struct backlog *sum, const struct backlog *more);
/*
 * Whether the measured frames are clearly quicker than those of a whole run would be, by more than
 * `tolerance`.
 */
bool backlog_hides_work(const struct backlog *backlog, uint64_t settling_frames, double tolerance);
