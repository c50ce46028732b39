/*
 * Parses the usage that a DRM driver reports for one open file, as in the kernel's "DRM client usage stats".
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	FDINFO_NAME_BYTES = 32,
	FDINFO_MAX_ENGINES = 16
};

/* Counts are NaN where the driver gives none. */
struct fdinfo_engine {
	char name[FDINFO_NAME_BYTES];
	double busy_ns;
	double busy_cycles, total_cycles;
	double capacity; /* engines of this kind */
};

struct fdinfo {
	char driver[FDINFO_NAME_BYTES];
	char device[FDINFO_NAME_BYTES]; /* a PCI address, or empty */
	double client;
	double memory_bytes;
	struct fdinfo_engine engines[FDINFO_MAX_ENGINES];
	size_t engine_count;
};

/* Returns false for a file that is no DRM client's. */
bool fdinfo_parse(const char *lines, struct fdinfo *info);
/* Finds or adds the engine with that name. Returns NULL if there is no room. */
struct fdinfo_engine *fdinfo_engine(struct fdinfo *info, const char *name);
