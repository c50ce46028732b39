/* Metrics followed from report to report. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct night {
	char *started, *commit; /* the commit may be NULL */
};

/* A step, from the value at `first` to the one after it; or a creep, from `first` to `last`. */
struct movement {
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
	struct movement *movements;
	size_t movement_count;
};

struct history {
	double threshold;
	struct night *nights; /* by time */
	size_t night_count;
	struct series *series; /* by lane, scenario and metric */
	size_t series_count;
};

static inline double movement_change(const struct movement *movement)
{
	return (movement->after - movement->before) /
	       (movement->before < 0 ? -movement->before : movement->before);
}

void history_finish(struct history *history);
