/* The scope=, instant=, counter= and phase= metrics of a run. */
#pragma once

#include "model/run.h"
#include "model/trace.h"

enum {
	/* The trace has them all. */
	MAX_SCOPE_METRICS = 128
};

/*
 * From the recording's sealed trace, for those frames. `stream` may be NULL. The names in the needed metrics
 * are kept however small they are.
 */
void trace_metrics(const struct trace *trace, const struct recording *recording, const struct stream *stream,
                   const struct frame_span *window, struct metrics *into);
/* Of all of a trace that a program wrote, with its frames. `into` is empty, and `frame_name` may be NULL. */
bool trace_metrics_of_file(const struct trace *trace, const char *frame_name, struct metrics *into,
                           struct error *error);
/* The track with a slice for each of the stream's frames, in their order; or NULL. */
const struct track *trace_frames_of(const struct trace *trace, const struct stream *stream);
