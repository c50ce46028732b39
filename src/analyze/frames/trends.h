/* Detects a run that gets slower, or uses more memory, as it goes on. */
#pragma once

#include "model/findings.h"
#include "model/samples.h"

/*
 * Adds `decay`. `more_vertices` is the share by which the late frames draw more than the early ones, or NaN.
 */
void trends_judge_frames(const double *intervals_ns, size_t count, double more_vertices,
                         struct findings *findings);
/* Adds `memory_growth`. */
void trends_judge_memory(struct span span, struct findings *findings);
