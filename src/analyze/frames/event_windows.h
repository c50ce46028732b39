/* Finds when an event came, and measures the frames around it. Times are on the trace's clock. */
#pragma once

#include "model/recording.h"
#include "model/trace.h"

struct times {
	int64_t *items;
	size_t count;
};

/* Returns the sorted times of the instants and phases of that name, and if asked, of such scopes. */
struct times event_times(const struct trace *trace, const char *name, bool with_scopes);
/* The number of the frame that was being drawn then, or 0 after the last. Both may be NULL. */
uint64_t frame_at(const struct stream *stream, const struct track *frames, int64_t time_ns);
/* Adds the occurrences and the around= metrics. Returns how often the event came. */
size_t event_window_measure(const struct trace *trace, const struct event_window_rule *rule, int64_t start_ns,
                            struct recording *recording);
