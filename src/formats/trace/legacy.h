/* Events with Chrome's one-letter phases, from JSON or from Perfetto's legacy events. */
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
};

static inline bool legacy_is_async(char phase)
{
	return phase == 'b' || phase == 'e' || phase == 'n' || phase == 'S' || phase == 'F' || phase == 'T' ||
	       phase == 'p';
}

/* Any phase but counters and metadata. `groups` numbers the asynchronous ids. */
void legacy_add(struct trace *trace, struct map *groups, struct legacy_event *event);
/* One series of a counter event. `id` may be empty. */
void legacy_add_value(struct trace *trace, const struct legacy_event *event, const char *id,
                      const char *series, double value);
