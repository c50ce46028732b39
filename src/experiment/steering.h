/*
 * Chooses a comparison's schedule and the length of its pairs, and changes them when the pairs show reason
 * to. For the files of experiment/ alone.
 *
 *     short blocks ->  long blocks ->  the line below  in live switching
 *     short turns  ->  long turns  ->  whole runs      each step begins the count of pairs anew
 *     all of the play  ->  its first part              once that is shown to stand for the rest
 */
#pragma once

#include "experiment/plan.h"
#include "experiment/schedules.h"
#include "experiment/steadiness.h"
#include "experiment/turn_checks.h"

struct steering {
	const struct plan *plan;
	struct scheduler *scheduler;
	struct schedule_state *state; /* the comparison's */
	struct steadiness
		steadiness[COMPARISON_MAX_ARMS]; /* by arm, over the pairs of full length that count */
};

/* After the warm-up runs: the length, and then the schedule. */
void steering_choose_length(struct steering *steering);
void steering_choose_schedule(struct steering *steering);
/* For live switching, in place of the schedule. It may find an obstacle, and give live switching up. */
void steering_choose_blocks(struct steering *steering);
/* After each live launch. Likewise. */
void steering_check_blocks(struct steering *steering);
/* Drops the pairs so far. The comparison then needs its other warm-up runs, and a schedule. */
void steering_give_up_live(struct steering *steering, const char *reason);
/* In place of those, for a comparison that is resumed: goes on as it had got to. */
void steering_restore(struct steering *steering);
/* How long the pairs may become at their shortest. */
double steering_shortest_pair_ns(const struct steering *steering);
/* How long the next pair should take. */
double steering_pair_ns(const struct steering *steering);
/* Shortens the pairs so that a verdict fits in that time, if the warm-up runs looked steady. */
void steering_fit_budget(struct steering *steering, double left_ns);
/* Goes on in whole runs. If lockstep was asked for, the comparison fails instead. */
void steering_give_up_lockstep(struct steering *steering, const char *reason);
/* After each pair. It may change the schedule, and so the comparison's first pair. */
void steering_check_pair(struct steering *steering, size_t pair);
/* Whether lockstep's checks need more pairs before a verdict can stand. */
bool steering_is_in_doubt(const struct steering *steering);
/* At the end: takes back a verdict that the checks still contradict, and says what was covered. */
void steering_conclude(const struct steering *steering);
