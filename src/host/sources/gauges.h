/* Keeps open the files in /proc and /sys that are read again and again. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/text.h"

struct gauge {
	char *path;
	int fd;
	double last; /* for the owner; NaN at first */
};

struct gauges {
	struct gauge *items;
	size_t count;
};

/* Lists the paths that match `folder`, taken as it is, followed by the shell pattern. */
void paths_matching(const char *folder, const char *pattern, struct strings *into);
/* Returns the first line of a file in that folder, or NULL. */
char *attribute_text(const char *folder, const char *name);
bool attribute_is(const char *folder, const char *name, const char *value);

/* Opens those that match and can be read. Returns how many it added. */
size_t gauges_add(struct gauges *gauges, const char *folder, const char *pattern);
/* A source's open() returns this: a copy of the gauges on the heap, or NULL if there are none. */
struct gauges *gauges_keep(struct gauges gauges);
void gauges_finish(struct gauges *gauges);
/* This can serve as a source's close(). */
void gauges_destroy(void *gauges);

/* Gives an empty string on failure. */
const char *gauge_text(const struct gauge *gauge, char *buffer, size_t size);
/* These give NaN where nothing could be read. */
double gauge_number(const struct gauge *gauge);
double gauges_max(const struct gauges *gauges);
/* Keeps `value` as the last, and returns by how much it has risen: 0 the first time, and after a fall. */
double gauge_rise(struct gauge *gauge, double value);
