/* Holds metrics that are followed from report to report, and their change points. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct night {
	char *started, *commit; /* the commit may be NULL */
};

/* A step, from the value at `first` to the one after it; or a creep, from `first` to `last`. */
struct history_change {
	bool is_step;
	size_t first, last;
	double before, after; /* fitted */
	bool has_new_setup;   /* the hardware, the adapter, the compiler or the definition changed with it */
};

struct series {
	char *lane, *scenario, *metric;
	size_t count;
	double *values;   /* medians, oldest first */
	uint32_t *nights; /* of each */
	double noise;     /* from one to the next, as a share */
	struct history_change *history_changes;
	size_t history_change_count;
};

struct history {
	double threshold;
	struct night *nights; /* by time */
	size_t night_count;
	struct series *series; /* by lane, scenario and metric */
	size_t series_count;
};

static inline double history_change_change(const struct history_change *history_change)
{
	return (history_change->after - history_change->before) /
	       (history_change->before < 0 ? -history_change->before : history_change->before);
}

void history_finish(struct history *history);
