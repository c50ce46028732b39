/* Selects the part of a sealed trace that a query is about, and finds its frames. */
#pragma once

#include "analyze/trace/spans.h"
#include "base/error.h"
#include "base/units.h"
#include "model/trace.h"

/* Zeroed storage asks for all. */
struct trace_query {
	const char *frame_name;
	bool start_to_start; /* a frame then runs from the start of one slice of that name to the next */
	struct count_range frames;
	int64_t from_ns, to_ns;       /* after the trace's start; a `to_ns` of 0 is its end */
	const char *process, *thread; /* an id, a name, or a pattern for it */
	const char *name;             /* a name, or a pattern for it */
};

struct trace_frame {
	uint64_t number;
	int64_t start_ns, end_ns;
};

struct trace_view {
	const struct trace *trace;
	bool *has_track;
	bool *has_name;         /* NULL for all */
	int64_t from_ns, to_ns; /* a slice counts if it begins from the one up to the other */
	bool only_in_frames;    /* and then only if it begins in a frame */

	struct trace_frame *frames; /* in order, and not overlapping */
	size_t frame_count;
	struct spans in_frames;
	uint32_t frame_track; /* TRACE_NONE if there are none */
	uint32_t frame_name;
	bool is_start_to_start;
};

/* The view needs finishing even after a failure. */
bool trace_view_init(struct trace_view *view, const struct trace *trace, const struct trace_query *query,
                     struct error *error);
/* The view has all tracks, and no frames until they are added. */
void trace_view_init_whole(struct trace_view *view, const struct trace *trace);
void trace_view_add_frame(struct trace_view *view, struct trace_frame frame);
/* Leaves out the frames, phases and findings that framelab added, which are no work of the program's. */
void trace_view_drop_commentary(struct trace_view *view);
/* Whether the program uses one of their names too. */
bool trace_view_mixes_commentary(const struct trace_view *view);
/* Sets an error that says how to name the frames, and returns false. */
bool trace_view_lacks_frames(const struct trace *trace, struct error *error);
void trace_view_finish(struct trace_view *view);

/* Only trace_view.c calls this. */
bool trace_view_find_frames(struct trace_view *view, const struct trace_query *query, struct error *error);

static inline bool trace_view_has_name(const struct trace_view *view, uint32_t name)
{
	return !view->has_name || view->has_name[name];
}

static inline bool trace_view_has_time(const struct trace_view *view, int64_t start_ns)
{
	return start_ns >= view->from_ns && start_ns < view->to_ns &&
	       (!view->only_in_frames || spans_contain(&view->in_frames, start_ns));
}
/*
 * Returns a flag for each name that says whether the pattern matches it, or NULL after an error. Names such
 * as "draw()" or "a[0]" are patterns by accident, so one that is given whole matches itself.
 */
bool *trace_match_names(const struct trace *trace, const char *wanted, struct error *error);
