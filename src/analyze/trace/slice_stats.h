/* Computes statistics of a trace's slices by name. */
#pragma once

#include "analyze/trace/trace_view.h"

struct name_stats {
	uint32_t name;
	uint64_t count, instants, unclosed;
	int64_t total_ns, self_ns, median_ns, p95_ns, max_ns;
	/* Slices and instants that begin in the view's frames, and the time that lies in them. */
	uint64_t count_in_frames;
	int64_t total_in_frames_ns, self_in_frames_ns;
};

struct slice_stats {
	struct name_stats *items; /* in no order; names with nothing in the view are left out */
	size_t count;
};

struct slice_stats slice_stats_of(const struct trace_view *view);

/* Sums of times stop at the largest that there is. */
static inline void sum_ns(int64_t *sum, int64_t more)
{
	if (__builtin_add_overflow(*sum, more, sum))
		*sum = INT64_MAX;
}
