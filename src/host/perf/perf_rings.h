/* Opens one kind of perf event on every CPU, for the processes that this thread starts from now on. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

struct perf_ring {
	int fd;
	struct perf_event_mmap_page *page;
	size_t data_bytes;
};

/* Zeroed storage is closed. */
struct perf_rings {
	struct perf_ring *items;
	size_t count;
};

/* Returns 0 or an errno. Records have the thread and the monotonic time. */
int perf_rings_open(struct perf_rings *rings, struct perf_event_attr attributes);
void perf_rings_read(struct perf_rings *rings,
                     void (*take)(void *self, const struct perf_event_header *record), void *self);
void perf_rings_close(struct perf_rings *rings);
