/*
 * Names the other processes that keep the host busy. Reading all processes is costly, so that is done only at
 * the start and after the host has been busy.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "host/procfs.h"
#include "host/sources/source.h"

/* This is below the load that makes a finding, so that the names are known when a finding is made. */
#define BUSY_CORES 0.2
/* A scan waits this many times as long as the last one took. */
enum {
	REST_FACTOR = 300,
	MAX_LISTED = 1024
};

struct known {
	pid_t pid;
	double start, cpu_ns;
};

struct others {
	struct known *items; /* by pid */
	size_t count;
	int64_t next_scan_ns;
	bool owes_scan;
	char busiest[PROCESS_NAME_BYTES];
};

static int by_pid(const void *a, const void *b)
{
	return ((const struct known *)a)->pid - ((const struct known *)b)->pid;
}

/* If `into` is NULL, the scan only records each process's CPU time so far. */
static void scan(struct others *self, const struct sampling *sampling, struct usages *into)
{
	struct pids all = {0};
	size_t count = 0;
	double max_ns = 0;
	int64_t begin_ns = monotonic_ns();
	pids_list(sampling->proc, &all);
	struct known *items = memory_zeroed(all.count, sizeof(*items));
	self->busiest[0] = '\0';
	for (size_t i = 0; i < all.count; i++) {
		struct process_stat stat;
		if (pids_contain(&sampling->ours, all.items[i]))
			continue;
		if (!procfs_read_stat(sampling->proc, all.items[i], &stat))
			continue;
		struct known *now = &items[count++];
		*now = (struct known){.pid = all.items[i], .start = stat.start, .cpu_ns = stat.cpu_ns};
		const struct known *before =
			self->count ? bsearch(now, self->items, self->count, sizeof(*now), by_pid) : NULL;
		double used_ns = now->cpu_ns - (before && before->start == now->start ? before->cpu_ns : 0);
		if (into && used_ns > 0 && into->count < MAX_LISTED)
			usages_get(into, now->pid, stat.name)->amount += used_ns;
		if (into && used_ns > max_ns)
			memcpy(self->busiest, stat.name, sizeof(stat.name));
		max_ns = fmax(max_ns, used_ns);
	}
	qsort(items, count, sizeof(*items), by_pid);
	free(self->items);
	self->items = items;
	self->count = count;
	self->owes_scan = false;
	self->next_scan_ns = into ? monotonic_ns() + (monotonic_ns() - begin_ns) * REST_FACTOR : 0;
	pids_finish(&all);
}

static void *others_open(const struct sampling *sampling, struct error *why)
{
	struct others *self = memory_zeroed(1, sizeof(*self));
	scan(self, sampling, NULL);
	return self;
}

static void others_read(void *state, struct sampling *sampling, struct sample *into)
{
	struct others *self = state;
	bool is_busy = sampling->elapsed_ns > 0 && span_rate((struct span){.items = into - 1, .count = 2},
	                                                     FIELD_HOST_OTHER_NS) >= BUSY_CORES;
	self->owes_scan = self->owes_scan || is_busy;
	if (self->owes_scan && (into->time_ns >= self->next_scan_ns || sampling->is_last))
		scan(self, sampling, &sampling->seen->others);
	if (!is_busy)
		self->busiest[0] = '\0';
	memcpy(into->busiest_other, self->busiest, sizeof(self->busiest));
}

static void others_close(void *state)
{
	free(((struct others *)state)->items);
	free(state);
}

const struct sample_source others_source = {
	.name = "others",
	.provides = "names of the processes that keep the host busy",
	.open = others_open,
	.read = others_read,
	.close = others_close,
};
