/* Summarises metrics over repeated runs. Zeroed storage is empty. */
#pragma once

#include <stdbool.h>

#include "base/names.h"

/* Sessions differ by less than this without any change. */
#define NOTABLE_CHANGE 0.1

struct summary {
	char *name;
	double median, min, max;
	double spread; /* from min to max, as a share of the median */
	double *samples;
	size_t count;
	double baseline_median, change; /* NaN where it was not compared */
	bool is_notable;
};

struct summaries {
	struct summary *items;
	size_t count;
	struct names names;
};

/* Finds or adds. */
struct summary *summaries_get(struct summaries *summaries, const char *name);
/* Returns NULL if there is none. */
struct summary *summaries_find(const struct summaries *summaries, const char *name);
/* What is not finite is left out. */
void summaries_add(struct summaries *summaries, const char *name, double value);
void summaries_finish(struct summaries *summaries);
