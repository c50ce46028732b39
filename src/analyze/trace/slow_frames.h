/* Finds a trace's worst frames, and the slices that made them slower than a typical frame. */
#pragma once

#include "analyze/trace/trace_view.h"
#include "model/metrics.h"

struct culprit {
	uint32_t track;
	uint32_t name; /* TRACE_NONE for time that the frames' thread spent outside all slices */
	int64_t self_ns;
	double typical_ns;
};

struct slow_frame {
	struct trace_frame frame;
	struct culprit *culprits; /* the largest excess first */
	size_t culprit_count;
};

struct slow_frames {
	double typical_ns; /* the mean of the middle half of the frames */
	struct metrics metrics;
	struct slow_frame *items; /* the worst first */
	size_t count;
};

/* The view must have frames. */
struct slow_frames slow_frames_of(const struct trace_view *view, size_t max_frames, size_t max_culprits);
void slow_frames_finish(struct slow_frames *slow);
