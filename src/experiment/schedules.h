/* One pair, by either schedule. For the files of experiment/ alone. */
#pragma once

#include "experiment/executor.h"
#include "stats/random.h"

struct scheduler {
	struct executor executor;
	struct comparison *comparison;
	struct random random;
	int64_t deadline_ns;
	bool is_strict;
	size_t order[COMPARISON_MOST_ARMS]; /* the arms, as they are launched */
	size_t slots[COMPARISON_MOST_ARMS]; /* by arm */
	bool is_mid_block;                  /* the mirror image of the last pair is still to come */
	bool repeats_order;                 /* the last pair was dropped */
	struct backlog backlogs[COMPARISON_MOST_ARMS];
	double frame_ns[COMPARISON_MOST_ARMS]; /* each arm's latest mean frame time */
};

/* Whether the budget is spent or the user has interrupted. */
bool scheduler_must_stop(const struct scheduler *scheduler);
/* One whole run between its hooks. `outcome` holds a run even after an error. */
bool schedule_run(struct scheduler *scheduler, const struct launch *launch, struct outcome *outcome,
                  struct error *error);
/* Runs the comparison's schedule once, and appends to each arm the run that it got. */
bool schedule_pair(struct scheduler *scheduler, size_t pair, struct error *error);
/* Whether some arm can be compared with the first in that pair. */
bool pair_is_usable(const struct comparison *comparison, size_t pair);
