/* Finds what changed between two traces, by the names of their slices. */
#pragma once

#include "analyze/trace/slice_stats.h"

struct name_change {
	const char *name; /* borrowed from a trace */
	bool is_in[2];
	struct name_stats stats[2]; /* zero where it is absent */
	double self_ns[2];          /* a frame, or in all */
	double counts[2];           /* likewise; with instants */
};

struct trace_diff {
	bool is_per_frame;         /* both have frames */
	struct name_change *items; /* by the size of the change in self time */
	size_t count;
};

struct trace_diff trace_diff_of(const struct trace_view *a, const struct trace_view *b);
