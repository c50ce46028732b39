/* One pair, by either schedule. For the files of experiment/ alone. */
#pragma once

#include "experiment/quiet_host.h"
#include "experiment/warmup_stats.h"
#include "stats/random.h"

struct scheduler {
	struct executor executor;
	struct comparison *comparison;
	struct random random;
	int64_t deadline_ns;
	bool is_strict;
	bool has_tested_caps;              /* of all arms */
	struct schedule_state *state;      /* the comparison's */
	size_t order[COMPARISON_MAX_ARMS]; /* the arms, as they are launched */
	size_t slots[COMPARISON_MAX_ARMS]; /* by arm */
	bool is_mid_block;                 /* the mirror image of the last pair is still to come */
	bool repeats_order;                /* the last pair was dropped */
	struct queue_depth queue_depths[COMPARISON_MAX_ARMS];
	struct warmup_stats warmup_stats;
	struct length length; /* of the next pair */
	double play_ns;       /* how long its slowest arm will play */
	struct turn_size long_turn;
	bool skips_checks;              /* in the next pair */
	struct rankings *pass_rankings; /* by arm. If set, pairs run under the probe of passes, and leave
	                                   their tables here */
	struct quiet_host quiet_host;
	double launched_ns[COMPARISON_MAX_ARMS]; /* what each arm had played before its first turn */
	/* By arm, of the last pair. */
	struct turn_sums turns[COMPARISON_MAX_ARMS];
	struct play_slices slices[COMPARISON_MAX_ARMS];
};

/* Whether the budget is spent or the user has interrupted. */
bool scheduler_must_stop(const struct scheduler *scheduler);
/* Ends the comparison for the one of those two that applies. */
void scheduler_stop_early(struct scheduler *scheduler);
/* A launch of that arm with all that the comparison has settled: where its play begins, and what is done
 * about a cap. */
struct launch schedule_launch(const struct scheduler *scheduler, size_t arm, struct length length);
/* One whole run between its fixtures. `outcome` holds a run even after an error. */
bool schedule_run(struct scheduler *scheduler, const struct launch *launch, struct outcome *outcome,
                  struct error *error);
/* Under --strict, makes a run on an unfit host invalid. */
void schedule_apply_strictness(const struct scheduler *scheduler, struct arm_run *run);
/* Runs the comparison's schedule once, and appends to each arm the run that it got. */
bool schedule_pair(struct scheduler *scheduler, size_t pair, struct error *error);
/* Whether the pair has lost the first arm or all of the others, so that nothing more can be learnt. */
bool pair_is_lost(const enum run_state *states, size_t arm_count);
/* Whether some arm can be compared with the first in that pair. */
bool pair_is_usable(const struct comparison *comparison, size_t pair);
