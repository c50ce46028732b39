/* Holds what was captured at single places in a run: screenshots, event windows and visits to checkpoints. */
#pragma once

#include "model/metrics.h"

#define SCREENSHOT_FOLDER "screenshots"

struct screenshot {
	char *file; /* relative to the run's folder */
	uint64_t frame;
	uint32_t width, height;
	bool follows_output; /* a line of output asked for it, so its frame varies from run to run */
};

struct event_window_rule {
	char *event;
	int64_t from_ns, to_ns;
};

struct near_frame {
	uint64_t number;
	double offset_ns; /* of its start from the event */
	double interval_ns;
};

/* Times count from the program's start, less parked time. */
struct occurrence {
	char *event;
	uint64_t number; /* from 1 */
	uint64_t frame;  /* during which it came; 0 after the last */
	double at_ns, from_ns, to_ns;
	bool is_cut; /* the window reaches past the frames */
	struct metrics metrics;
	struct near_frame *worst;
	size_t worst_count;
};

struct visit {
	char *checkpoint;
	uint64_t number, frame;
	double at_ns;
	double memory_bytes, descriptors; /* NaN where unknown */
	struct metrics counters;
	char *screenshot; /* may be NULL */
};

struct captures {
	struct screenshot *screenshots;
	size_t screenshot_count;
	struct occurrence *occurrences; /* by event, then by time */
	size_t occurrence_count;
	struct visit *visits; /* likewise */
	size_t visit_count;
};

void captures_finish(struct captures *captures);
