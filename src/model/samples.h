/* Holds the samples, which are read from outside the program several times a second. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These are the fields of a process tree. The counters come first. */
enum tree_field {
	TREE_CPU_NS,
	TREE_MINOR_FAULTS,
	TREE_MAJOR_FAULTS,
	TREE_READ_BYTES,
	TREE_WRITE_BYTES,
	TREE_VOLUNTARY_SWITCHES,
	TREE_INVOLUNTARY_SWITCHES,
	TREE_COUNTER_COUNT,
	TREE_RSS_BYTES = TREE_COUNTER_COUNT,
	TREE_PROCESSES,
	TREE_THREADS,
	TREE_DESCRIPTORS,
	TREE_FIELD_COUNT,
};

/* Fields in ns, joules, events or swapped bytes are counters that start at the first sample. */
enum sample_field {
	FIELD_PROCESS = 0, /* plus a tree_field */
	FIELD_ALSO = TREE_FIELD_COUNT,
	FIELD_RUNNING_NS =
		2 * TREE_FIELD_COUNT, /* the run's own clock, which stands still while it is parked */
	FIELD_DISPLAY_CPU_NS,
	FIELD_HOST_BUSY_NS,
	FIELD_HOST_OTHER_NS,
	FIELD_HOST_STEAL_NS,
	FIELD_HOST_CPU_PRESSURE_NS,
	FIELD_HOST_MEMORY_PRESSURE_NS,
	FIELD_HOST_IO_PRESSURE_NS,
	FIELD_HOST_SWAPPED_BYTES,
	FIELD_HOST_AVAILABLE_BYTES,
	FIELD_HOST_CLOCK_HZ,
	FIELD_HOST_TEMPERATURE_C,
	FIELD_HOST_THROTTLE_EVENTS,
	FIELD_HOST_COOLING,
	FIELD_HOST_QUOTA_WAIT_NS,
	FIELD_HOST_ENERGY_J,
	FIELD_HOST_ON_BATTERY,
	FIELD_HOST_FREE_DISK_BYTES,
	FIELD_OTHER_FRAMELAB_PID,
	FIELD_GPU_UTILIZATION,
	FIELD_GPU_BUSY_NS, /* of the measured processes, on their busiest engine */
	FIELD_GPU_MEMORY_BYTES,
	FIELD_GPU_PROCESS_MEMORY_BYTES,
	FIELD_GPU_POWER_W,
	FIELD_GPU_ENERGY_J,
	FIELD_GPU_CLOCK_HZ,
	FIELD_GPU_MEMORY_CLOCK_HZ,
	FIELD_GPU_TEMPERATURE_C,
	FIELD_GPU_THROTTLED,
	FIELD_GPU_LOST,
	FIELD_DISPLAY_OFF,
	FIELD_WINDOW_HIDDEN,
	FIELD_WINDOW_FOCUSED,
	FIELD_WINDOW_NOT_FULLSCREEN, /* although it asked to be, or was */
	FIELD_WINDOW_BLACK,
	FIELD_WINDOW_WIDTH,
	FIELD_WINDOW_HEIGHT,
	FIELD_HOST_LOAD,         /* from other tools' logs alone */
	FIELD_BUSIEST_THREAD_NS, /* the CPU time of the program's thread that used most since the sample
	                            before */
	FIELD_GPU_TOP_CLOCK_HZ,
	FIELD_COUNT,
};

enum {
	PROCESS_NAME_BYTES = 16
};

struct sample {
	int64_t time_ns;
	double values[FIELD_COUNT];             /* NaN where not read */
	char busiest_other[PROCESS_NAME_BYTES]; /* empty unless others were busy */
};

struct samples {
	struct sample *items; /* by time */
	size_t count;
};

/* A stretch of samples. Functions on it skip those that lack the field, and give NaN if too few have it. */
struct span {
	const struct sample *items;
	size_t count;
};

extern const char *const sample_field_names[FIELD_COUNT];
/* Returns the field's name without the tree's prefix. */
const char *tree_field_name(enum tree_field field);

/* Appends one with no values. */
struct sample *samples_add(struct samples *samples, int64_t time_ns);
struct span samples_between(const struct samples *samples, int64_t from_ns, int64_t to_ns);
/*
 * Returns the span from the last sample at or before `from_ns` to the first at or after `to_ns` that have the
 * field.
 */
struct span samples_around(const struct samples *samples, int64_t from_ns, int64_t to_ns, size_t field);

/* Leaves out the samples at both ends that lack the field. */
struct span span_trim(struct span span, size_t field);
/* Returns how much a counter rose, which is never negative. */
double span_change(struct span span, size_t field);
/* Returns a counter's change for each nanosecond. */
double span_rate(struct span span, size_t field);
double span_mean(struct span span, size_t field);
double span_max(struct span span, size_t field);
double span_min(struct span span, size_t field);
size_t span_count(struct span span, size_t field);
void samples_finish(struct samples *samples);
