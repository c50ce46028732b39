/* Spreads a track's overlapping slices over lanes, because trace formats need slices to nest strictly. */
#pragma once

#include "model/trace.h"

struct lane_event {
	uint32_t lane; /* from 0 */
	uint32_t slice;
	bool is_outermost; /* in its lane */
	bool is_end;
	int64_t time_ns;
};

/* Gives each lane's begins, instants and ends in order of time, one lane after another. */
void lanes_walk(const struct track *track, void (*take)(void *self, const struct lane_event *event),
                void *self);
