/*
 * Turns the timestamps of one queue, in the order in which they were asked for, into spans of GPU time. Each
 * timestamp has a mark, which says what begins there.
 *
 *     marks    pass A, shader 1    shader 2     pass B     nothing
 *     passes   |-------------- A -------------|---- B ----|
 *     shaders  |------- 1 -------|----- 2 ----|
 */
#pragma once

#include "inject/passes/passes.h"

struct mark {
	uint32_t pass; /* its subject; 0 where the GPU goes on to no pass */
	uint32_t use;  /* the subject of the shader in that pass, or 0 */
	uint32_t epoch;
	bool is_inside; /* the pass goes on, and only the shader changes */
	bool is_split;  /* every change of shader in the pass that begins here has a mark */
};

struct gpu_clock {
	double tick_ns;
	uint64_t tick_mask;
};

/* Zeroed storage with a clock is ready. */
struct spans {
	struct gpu_clock clock;
	uint32_t queue; /* numbered at the first timestamp */
	uint64_t last_ticks;
	int64_t elapsed_ticks;
	int64_t offset_ns; /* from the GPU's time to CLOCK_MONOTONIC */
	struct open_span {
		struct mark mark;
		int64_t begin_ns, idle_ns;
	} pass, use;
};

struct timestamp {
	uint64_t ticks;
	int64_t asked_ns; /* CLOCK_MONOTONIC, at or before the time when it was asked for */
	int64_t idle_ns;  /* for which the GPU is known to have done nothing since the last one */
};

void spans_add(struct spans *spans, struct mark mark, struct timestamp timestamp);
/* Timestamps were lost, so the open spans get no end. */
void spans_break(struct spans *spans);
