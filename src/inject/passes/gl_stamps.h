/* Asks one GL context for the timestamps of its passes, and reads them once they are available. */
#pragma once

#include "inject/calls/gl_queries.h"
#include "inject/passes/spans.h"

struct gl_stamp;

/* Zeroed storage is ready. All calls need the context to be current. */
struct gl_stamps {
	bool is_tried, works;
	bool is_software; /* it works on the vertices inside the draw call, and on the pixels after a flush */
	struct gl_queries gl;
	struct spans spans;
	struct gl_stamp *ring;
	uint32_t named;            /* the ring's entries that have a query */
	uint32_t asked, collected; /* both only grow */
	bool has_lost;
	int64_t drawing_ns; /* in draw calls since the last timestamp, on a software renderer */
	int64_t last_gpu_ns;
};

/* Returns whether the context has timestamps. */
bool gl_stamps_prepare(struct gl_stamps *stamps);
/* `follows_work` says that a span ends here. */
void gl_stamps_add(struct gl_stamps *stamps, struct mark mark, bool follows_work);
void gl_stamps_collect(struct gl_stamps *stamps);
/* The context is gone, and its queries with it. */
void gl_stamps_finish(struct gl_stamps *stamps);
