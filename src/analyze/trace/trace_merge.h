/* Aligns the clocks of several traces, and merges them into one. */
#pragma once

#include "model/trace.h"

struct alignment {
	enum trace_clock clock; /* by which it was found, or unknown where it was given */
	int64_t offset_ns;      /* added to the trace's times */
	bool is_same_boot;      /* so that one id means one process */
	size_t renumbered;      /* processes, after the merge */
};

/* Aligns two traces by a clock that both know. Returns false if there is none. */
bool trace_align(const struct trace *first, const struct trace *other, struct alignment *alignment);
/* Adds a sealed trace to one that is not. The first also gives its clocks. False if a time would overflow. */
bool trace_merge(struct trace *into, const struct trace *from, struct alignment *alignment);
/*
 * Moves all of a sealed trace, and keeps its clocks true. False, with nothing done, if a time would overflow.
 */
bool trace_shift(struct trace *trace, int64_t offset_ns);
