/* The scope=, instant=, counter= and phase= metrics of a run. */
#pragma once

#include "model/run.h"
#include "model/trace.h"

enum {
	/* The trace has them all. */
	MAX_SCOPE_METRICS = 128
};

/*
 * From the run's sealed trace, for the result's stream and window. Replaces those that the result has. The
 * names in the `needed` metrics are kept however small they are.
 */
void trace_metrics(const struct trace *trace, const struct strings *needed, struct run_result *result);
/* Of all of a trace that a program wrote, with its frames. `into` is empty, and `frame_name` may be NULL. */
bool trace_metrics_of_file(const struct trace *trace, const char *frame_name, struct metrics *into,
                           struct error *error);
void trace_metrics_forget(struct metrics *metrics);
/* The track with a slice for each of the stream's frames, in their order; or NULL. */
const struct track *trace_frames_of(const struct trace *trace, const struct stream *stream);
