/* Scans one event of a Chrome JSON trace, and adds it to the model. Only chrome_read.c uses this. */
#pragma once

#include "formats/trace/json_scan.h"
#include "formats/trace/legacy.h"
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

/* The bytes between one value and the next, such as `,"ts":`, and what came after them. */
struct known_lead {
	uint64_t bytes[2], mask[2];
	uint8_t length, key, next;
};

enum {
	MAX_KNOWN_LEADS = 64
};

struct chrome_events {
	/* Events have few shapes, so most keys can be foreseen. The first stands for an event's start. */
	struct known_lead leads[MAX_KNOWN_LEADS];
	uint8_t last_lead;
	struct trace *trace;
	struct legacy_state legacy;
	struct text spare;
	uint64_t last_pid, last_tid; /* as they were written */
	uint32_t last_thread;
};

/* `at` is the event's opening brace. Returns the position after the event, or NULL. */
const char *chrome_event_scan(struct chrome_events *events, struct scan *scan, const char *at,
                              struct chrome_event *event);
void chrome_event_add(struct chrome_events *events, const struct chrome_event *event);
