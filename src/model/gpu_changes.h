/* How the passes and shaders of an arm differ from those of the first arm. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum gpu_status {
	GPU_KEPT,
	GPU_EDITED, /* a shader's code changed, or that of a shader in the pass */
	GPU_ADDED,
	GPU_REMOVED,
	GPU_STATUS_COUNT
};

/* Figures that are not known are NaN. What an arm lacks has a time of 0 there. */
struct gpu_change {
	size_t arm;
	bool is_shader;
	char *name;
	char *baseline_name; /* NULL where it is the same */
	enum gpu_status status;
	double baseline_ns, ns;
	double difference_ns, low_ns, high_ns;
	double baseline_calls, calls; /* draws and dispatches a frame */
	size_t pairs;
	char *pass; /* of a shader: where it has most of its time */
	char *diff; /* of an edited shader, in the unified format; or NULL */
};

/* For each arm in order: the passes and then the shaders, each with the largest change first. */
struct gpu_changes {
	struct gpu_change *items;
	size_t count;
};

static inline bool gpu_change_is_clear(const struct gpu_change *change)
{
	return change->low_ns > 0 || change->high_ns < 0;
}

void gpu_changes_finish(struct gpu_changes *changes);

extern const char *const gpu_status_names[GPU_STATUS_COUNT];
