/* Adds what was seen from outside to a run's trace: a counter for each kind of sample, and the names of
 * threads. */
#pragma once

#include "backend/local/timeline.h"

void sample_tracks_add(struct timeline *timeline);
