/* Holds all that was seen of a run from outside the program. Strings are NULL where unknown. */
#pragma once

#include "base/text.h"
#include "model/samples.h"

/* A thread's or process's CPU time, an engine's busy time, or a process's GPU memory. */
struct usage {
	int id; /* 0 for an engine */
	char *name;
	double amount;
};

struct usages {
	struct usage *items;
	size_t count;
};

/* As last seen, so the end of a process's life may be missing. */
struct process_usage {
	int pid;
	char *name;
	bool is_also;
	double cpu_ns;
	double peak_rss_bytes;
	struct usages threads;
	struct usages engines;
};

struct gpu_facts {
	char *name;
	char *source;
	struct strings throttle_reasons;
	struct usages others; /* processes that compute on it, or only draw */
	bool others_compute;
};

/* A picture in the watched window, from when it appeared. The first was there when the watching began. */
struct picture {
	int64_t time_ns;
	bool is_black;
};

struct pictures {
	struct picture *items;
	size_t count;
	int64_t end_ns;
	uint64_t updates;
	uint64_t merged_updates; /* drawn over before framelab could look */
};

struct observations {
	struct samples samples;
	struct process_usage *processes;
	size_t process_count;
	struct usages others; /* CPU time, while the host was busy */
	char *governor;
	struct gpu_facts gpu;
	struct strings unavailable; /* SOURCE=why */
	struct pictures pictures;
};

/* Finds by id, or where that is 0 by name; or adds. The name is brought up to date. */
struct usage *usages_get(struct usages *usages, int id, const char *name);
/* Sorts the usages with the largest first. */
void usages_sort(struct usages *usages);
void usages_finish(struct usages *usages);

void pictures_add(struct pictures *pictures, struct picture picture);

/* Returns the latest process with that id, or NULL. */
struct process_usage *observations_find_process(const struct observations *observations, int pid);
void observations_finish(struct observations *observations);
