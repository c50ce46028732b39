/* One event of a Chrome JSON trace. For chrome_read.c alone. */
#pragma once

#include "formats/trace/json_scan.h"
#include "model/trace.h"

enum event_key {
	KEY_OTHER,
	KEY_NAME,
	KEY_PHASE,
	KEY_TIME,
	KEY_DURATION,
	KEY_PID,
	KEY_TID,
	KEY_CATEGORY,
	KEY_ARGUMENTS,
	KEY_ID,
	KEY_ID2,
	KEY_SCOPE,
	KEY_FLOW,
	KEY_COUNT
};

struct chrome_event {
	unsigned keys; /* a bit for each value that is there */
	struct token values[KEY_COUNT];
};

struct chrome_events {
	struct trace *trace;
	struct map groups;
	struct text spare;
	int64_t last_pid, last_tid;
	uint32_t last_thread; /* TRACE_NONE at first */
};

/* From its opening brace. */
const char *chrome_event_scan(struct scan *scan, const char *at, struct chrome_event *event);
void chrome_event_add(struct chrome_events *events, const struct chrome_event *event);
