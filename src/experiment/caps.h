/*
 * Settles by experiment whether the arms sit on a frame cap, and what to compare if they do. For the files of
 * experiment/ alone.
 */
#pragma once

#include "experiment/schedules.h"

/* After the warm-up runs. Fills in the comparison's `cap`, and may change its metric. */
bool caps_settle(struct scheduler *scheduler, struct error *error);
