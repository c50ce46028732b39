/*
 * What the engine needs from the world. live.c runs real programs; the tests' executor simulates a noisy
 * host.
 */
#pragma once

#include "analyze/backlog.h"
#include "base/error.h"
#include "model/comparison.h"
#include "model/probes.h"

struct launch {
	size_t arm;
	size_t pair; /* 0 for the warm-up */
	size_t slot; /* runs that are alive together have different ones, and so different displays */
	struct length length;
	bool parks;
	uint64_t settling_frames;
	unsigned probes; /* for a run outside the pairs */
};

enum run_state {
	RUN_PARKED,
	RUN_DONE,
	RUN_FAILED
};

struct outcome {
	struct arm_run run; /* the engine fills in `pair` and `order`, and owns the rest */
	uint64_t warmup_frames;
	bool ended_by_itself;
	struct backlog backlog;
	bool draws, draws_with_gl, is_page;
	struct rankings rankings; /* where the launch had probes */
};

enum hook {
	HOOK_PREPARE,
	HOOK_CLEANUP
};

/* An arm has one run at a time. A function fails only where the comparison cannot go on. */
struct executor_ops {
	int64_t (*now_ns)(void *self);
	bool (*interrupted)(void *self);
	bool (*start)(void *self, const struct launch *launch, struct error *error);
	/* A turn of so many frames for a run that parks, or else all of it. The first turn is the warm-up. */
	bool (*advance)(void *self, size_t arm, uint64_t frames, int64_t deadline_ns, enum run_state *state,
	                struct error *error);
	/* Follows every start that succeeded. It may also bring the arm's description up to date. */
	bool (*finish)(void *self, size_t arm, struct arm *described, struct outcome *outcome,
	               struct error *error);
	/*
	 * Runs the arm's hook, if it has one. Returns whether it succeeded; a failure of its own adds a
	 * finding.
	 */
	bool (*hook)(void *self, size_t arm, enum hook hook, int64_t deadline_ns, struct findings *findings);
	/* After the warm-up runs: why the arms cannot be alive together, or NULL. */
	char *(*lockstep_obstacle)(void *self);
	/* At the end: compares the screenshots that the runs left. May be NULL. */
	bool (*compare_images)(void *self, struct comparison *comparison, struct error *error);
};

struct executor {
	const struct executor_ops *ops;
	void *self;
};
