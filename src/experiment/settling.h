/* Learns how many frames of a short turn have to be discarded. For the files of experiment/ alone. */
#pragma once

#include "experiment/executor.h"

/* One arm's frames by their place in the turn, over all pairs. Zeroed storage has seen none. */
struct turn_profile {
	struct frame_sum by_place[PROFILED_FRAMES];
};

void turn_profile_add(struct turn_profile *profile, const struct turn_sums *sums);
/*
 * Returns how many frames the arms need discarded. `first` is the turn as it was first chosen, whose measured
 * frames are the standard. `tolerance` is how far the others may move a change between the arms.
 */
uint64_t settling_frames_needed(const struct turn_profile *profiles, const struct queue_depth *queue_depths,
                                size_t arm_count, struct turn_size first, double tolerance);
