/*
 * A turn begins with an empty GPU queue. Until that has filled, presents return at the CPU's pace, and the
 * GPU's slower one shows only in the drain at the end. This finds turns that are too short for the queue to
 * fill.
 */
#pragma once

#include "model/recording.h"

struct turn_size {
	uint64_t frames;
	uint64_t discarded; /* the first of those */
};

/* Sums over turns, with times in units of their run's mean frame time. Zeroed storage has none. */
struct queue_depth {
	double turns, runs;
	double drain;
	double length_squares, length_drain_products, drain_squares; /* about each run's means */
	double ramps, ramp, ramp_squares;                            /* last measured frame less the first */
};

struct queue_depth queue_depth_of_run(const struct stream *stream, const struct turn *turns, size_t count);
void queue_depth_add(struct queue_depth *sum, const struct queue_depth *more);
/*
 * Whether the measured frames are clearly quicker than those of a whole run would be, by more than
 * `tolerance`.
 */
bool queue_depth_hides_work(const struct queue_depth *queue_depth, uint64_t settling_frames,
                            double tolerance);
