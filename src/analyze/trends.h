/* Whether a run gets slower, or larger, as it goes on. */
#pragma once

#include "model/findings.h"
#include "model/samples.h"

/* Adds `decay`. */
void trends_judge_frames(const double *intervals_ns, size_t count, struct findings *findings);
/* Adds `memory_growth`. */
void trends_judge_memory(struct span span, struct findings *findings);
