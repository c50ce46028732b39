/*
 * Chooses a comparison's schedule and the length of its pairs, and changes them when the pairs show reason
 * to. For the files of experiment/ alone.
 *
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
	bool has_long_turns;
	bool is_shortened;
	/* By arm, over the pairs that count. */
	struct turn_checks checks[COMPARISON_MAX_ARMS];
	struct steadiness steadiness[COMPARISON_MAX_ARMS];
	/* Where a budget cut the pairs short: the log ratio in that part of the warm-up runs, less that in
	 * all. */
	size_t fitted_slices; /* of the play, if the budget pays for no more; otherwise 0 */
};

/* After the warm-up runs: the length, and then the schedule. */
void steering_choose_length(struct steering *steering);
void steering_choose_schedule(struct steering *steering);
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
