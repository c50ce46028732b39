/*
 * Shares time among several comparisons. Each first gets its warm-up runs and its first pairs. The time that
 * is left goes to those without an answer, a step at a time, and first to those likeliest to have changed.
 *
 *     |  first pass                      |  spare time       |  overtime       |
 *     |  1 1 1   2 2 2   3 3 3   4 4 4   |  3 3 3 1 4 1 2 4  |  4 4            |
 *                                                               only for a suspected change
 *
 * A stated budget takes the place of the spare time and the overtime, and may cut the first pass short.
 */
#pragma once

#include "experiment/engine.h"

enum {
	BATCH_FIRST_PAIRS = DESIGN_MIN_PAIRS,
	BATCH_MAX_PAIRS = 40
};

struct batch_item {
	struct plan plan;             /* without a budget */
	struct comparison comparison; /* from engine_describe(), or one to resume */
	bool is_closed;               /* it gets no more time */
	bool picks_screenshot;        /* the plan is given one after the warm-up runs */
	char *failure;                /* why a stored comparison no longer runs; the caller frees it */
	/* The rest belongs to batch_run(). */
	struct engine *engine;
	int64_t elapsed_ns, step_ns;
};

struct batch_ops {
	int64_t (*now_ns)(void *self);
	bool (*interrupted)(void *self);
	/* Gives the item's executor, which is the same every time. A release follows unless it fails. */
	bool (*acquire)(void *self, size_t index, struct executor *executor, struct error *error);
	/* `has_changed` is false where a stored comparison is to stay as it was. */
	bool (*release)(void *self, size_t index, bool has_changed, struct error *error);
};

struct batch {
	struct batch_item *items;
	size_t count;
	int64_t budget_ns; /* 0: the default, which is none for plans with a number of pairs */
	const struct batch_ops *ops;
	void *self;
};

/* Concludes every comparison that it opens. One that fails is a result; an error ends them all. */
bool batch_run(struct batch *batch, struct error *error);
