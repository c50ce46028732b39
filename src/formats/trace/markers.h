/* Parses ftrace's text lines, and what programs write to trace_marker in Android's atrace notation. */
#pragma once

#include "model/trace.h"

/* The kernel knows threads by their id alone. Zeroed storage with a trace is ready. */
struct markers {
	struct trace *trace;
	struct map threads, groups;
	bool shares_threads; /* with the SDK's events, so that both nest */
	bool has_lost;
	struct map depths; /* by thread, since the last loss */
};

uint32_t markers_thread(struct markers *markers, int64_t tid);
/* One marker, such as "B|12|draw". */
void markers_add(struct markers *markers, int64_t tid, int64_t time_ns, const char *text, size_t length);
/* Returns whether the line is of ftrace's: an event, or its header. */
bool markers_add_line(struct markers *markers, const char *line, size_t length);
/* Notes that events were lost. Open slices stay open, as their ends may be among those events. */
void markers_note_loss(struct markers *markers);
void markers_finish(struct markers *markers);
