/* Finds the frames in which a change lies. Under a pinned clock, frame N is the same work in every run. */
#pragma once

#include "model/comparison.h"

/* Keeps what comparison_locate() needs of a run. */
void frame_ranges_keep(const struct stream *stream, const struct frame_span *window, const char *metric,
                       struct arm_run *run);
/* Appends the ranges in which an arm is slower or faster by at least the threshold. */
void comparison_locate(struct comparison *comparison);
