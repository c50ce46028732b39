/* Measures how even the frames were, and finds where they were not. */
#pragma once

#include "model/run.h"

/* Sets frames/jitter_… and, with a budget, frames/over_budget_…. */
void pacing_metrics(const struct stream *stream, const struct frame_span *window, int64_t budget_ns,
                    struct metrics *into);
/* Describes each period of 5 s, and the worst frames. */
void pacing_describe(const struct stream *stream, const struct frame_span *window,
                     const struct samples *samples, struct pacing *into);
