/* Adds events with Chrome's one-letter phases to a trace. They come from JSON or Perfetto's legacy events. */
#pragma once

#include "model/trace.h"

struct legacy_event {
	char phase;
	struct slice slice; /* its group is filled in here */
	bool has_duration;
	uint32_t thread;
	/* For asynchronous events. */
	uint32_t category, scope;
	uint64_t id;
	bool is_global;
	bool is_unscoped; /* a plain id: it may end in another process than it began in */
};

/* Zeroed storage is ready. */
struct legacy_state {
	struct map groups;           /* numbers the asynchronous ids */
	struct map unclosed;         /* for each plain id in each process: its begins less its ends */
	struct map openers;          /* for each plain id: the thread that last began it */
	struct legacy_event *strays; /* ends whose own process had not begun them so far */
	size_t stray_count;
};

static inline bool legacy_is_async(char phase)
{
	bool is_nestable = phase == 'b' || phase == 'e' || phase == 'n';
	bool is_old_kind = phase == 'S' || phase == 'F' || phase == 'T' || phase == 'p';
	return is_nestable || is_old_kind;
}

/* Adds an event of any phase but those of counters and metadata. */
void legacy_add(struct trace *trace, struct legacy_state *state, struct legacy_event *event);
/* Call this after the last event. It places the remaining ends, and frees the state. */
void legacy_finish(struct trace *trace, struct legacy_state *state);
/* One series of a counter event. `id` may be empty. */
void legacy_add_value(struct trace *trace, const struct legacy_event *event, const char *id,
                      const char *series, double value);
