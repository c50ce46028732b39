/* The turns of a pair in lockstep. For the files of experiment/ alone. */
#pragma once

#include "experiment/schedules.h"

/* The numbers of frames are the slowest arm's. Where the arms play for the same time, a faster one gets more.
 */
struct turn_size turns_size(const struct scheduler *scheduler, size_t arm, double measured, double discarded);
/* The measured frames of the next round, at random. */
double turns_draw_frames(struct scheduler *scheduler);
/* Takes arms that are parked after their launch to the end of the pair. */
bool turns_take(struct scheduler *scheduler, enum run_state *states, struct error *error);
