#include "experiment/schedules.h"

#include <math.h>

#include "base/memory.h"

/*
 * Turns vary by up to this share, so that no period in the program or the host can fall in step with them,
 * and so that a backlog which grows with their length shows.
 */
#define TURN_JITTER 0.5

bool scheduler_must_stop(const struct scheduler *scheduler)
{
	const struct executor *executor = &scheduler->executor;
	return executor->ops->interrupted(executor->self) ||
	       executor->ops->now_ns(executor->self) >= scheduler->deadline_ns;
}

static bool run_hook(struct scheduler *scheduler, size_t arm, enum hook hook, struct findings *findings)
{
	/* What was prepared is cleaned up, whatever the budget says. */
	int64_t deadline_ns = hook == HOOK_PREPARE ? scheduler->deadline_ns : INT64_MAX;
	return scheduler->executor.ops->hook(scheduler->executor.self, arm, hook, deadline_ns, findings);
}

/* Keeps the first error. */
static bool finish_run(struct scheduler *scheduler, size_t arm, struct outcome *outcome, bool sound,
                       struct error *error)
{
	struct error later;
	return scheduler->executor.ops->finish(scheduler->executor.self, arm,
	                                       &scheduler->comparison->arms[arm], outcome,
	                                       sound ? error : &later) &&
	       sound;
}

bool schedule_run(struct scheduler *scheduler, const struct launch *launch, struct outcome *outcome,
                  struct error *error)
{
	const struct executor *executor = &scheduler->executor;
	struct findings of_hooks = {0};
	enum run_state state = RUN_PARKED;
	*outcome = (struct outcome){0};
	bool prepared = run_hook(scheduler, launch->arm, HOOK_PREPARE, &of_hooks);
	bool sound = !prepared || executor->ops->start(executor->self, launch, error);
	if (prepared && sound) {
		sound = executor->ops->advance(executor->self, launch->arm, 0, scheduler->deadline_ns, &state,
		                               error);
		sound = finish_run(scheduler, launch->arm, outcome, sound, error);
	}
	outcome->run.abandoned = outcome->run.abandoned || !sound || (!prepared && of_hooks.count == 0);
	run_hook(scheduler, launch->arm, HOOK_CLEANUP, &of_hooks);
	findings_add_all(&outcome->run.findings, &of_hooks);
	findings_finish(&of_hooks);
	return sound;
}

static void keep_run(struct scheduler *scheduler, size_t place, size_t pair, const struct arm_run *run)
{
	size_t index = scheduler->order[place];
	struct arm *arm = &scheduler->comparison->arms[index];
	struct arm_run *kept = ARRAY_APPEND(arm->runs, arm->run_count);
	*kept = *run;
	kept->pair = pair;
	kept->order = place + 1;
	if (arm_run_is_valid(kept))
		metrics_get(&kept->metrics, METRIC_DEFAULT, &scheduler->frame_ns[index]);
}

/* Nothing more can be learnt from a pair that has lost the first arm, or all of the others. */
static bool pair_is_lost(const enum run_state *states, size_t arm_count)
{
	size_t failed = 0;
	for (size_t arm = 1; arm < arm_count; arm++)
		failed += states[arm] == RUN_FAILED;
	return states[0] == RUN_FAILED || failed == arm_count - 1;
}

bool pair_is_usable(const struct comparison *comparison, size_t pair)
{
	enum run_state states[COMPARISON_MOST_ARMS] = {0};
	for (size_t arm = 0; arm < comparison->arm_count; arm++)
		states[arm] =
			arm_run_is_valid(arm_find_run(&comparison->arms[arm], pair)) ? RUN_DONE : RUN_FAILED;
	return !pair_is_lost(states, comparison->arm_count);
}

/*
 * A block is a random order and then its mirror image, which cancels a steady drift and the bias of a place.
 */
static void choose_order(struct scheduler *scheduler, size_t *order)
{
	size_t count = scheduler->comparison->arm_count;
	if (scheduler->repeats_order)
		return;
	if (!scheduler->is_mid_block)
		random_order(&scheduler->random, order, count);
	for (size_t i = 0; scheduler->is_mid_block && i < count / 2; i++) {
		size_t first = order[i];
		order[i] = order[count - 1 - i];
		order[count - 1 - i] = first;
	}
}

static bool pair_of_runs(struct scheduler *scheduler, size_t pair, struct error *error)
{
	struct comparison *comparison = scheduler->comparison;
	enum run_state states[COMPARISON_MOST_ARMS] = {0};
	bool sound = true;
	for (size_t place = 0; sound && place < comparison->arm_count; place++) {
		if (scheduler_must_stop(scheduler) || pair_is_lost(states, comparison->arm_count))
			break;
		struct launch launch = {scheduler->order[place], pair, .length = comparison->length};
		struct outcome outcome;
		sound = schedule_run(scheduler, &launch, &outcome, error);
		if (scheduler->is_strict && findings_status(&outcome.run.findings) == SEVERITY_NOT_QUOTABLE)
			finding_hint(findings_add(&outcome.run.findings, "disturbed", SEVERITY_INVALID,
			                          "--strict drops this run, because the host was unfit."),
			             "Put the host right, or accept that cause with --allow.");
		states[launch.arm] = arm_run_is_valid(&outcome.run) ? RUN_DONE : RUN_FAILED;
		keep_run(scheduler, place, pair, &outcome.run);
	}
	return sound;
}

/* To a number of frames, all arms draw the same frames. To a duration, they get the same time. */
static uint64_t turn_of(const struct scheduler *scheduler, size_t arm, double stretch)
{
	const struct comparison *comparison = scheduler->comparison;
	double frames = (double)comparison->turn_frames * stretch;
	if (comparison->length.duration_ns && !comparison->length.frames) {
		double slowest_ns = 0;
		for (size_t i = 0; i < comparison->arm_count; i++)
			slowest_ns = MAX(slowest_ns, scheduler->frame_ns[i]);
		frames *= scheduler->frame_ns[arm] > 0 ? slowest_ns / scheduler->frame_ns[arm] : 1;
	}
	return comparison->settling_frames + (uint64_t)MAX(round(frames), 1);
}

/* Each arm always follows the same other one, so that all begin their turns equally cold. */
static bool take_turns(struct scheduler *scheduler, enum run_state *states, struct error *error)
{
	const struct executor *executor = &scheduler->executor;
	size_t count = scheduler->comparison->arm_count;
	for (bool any_parked = true; any_parked;) {
		double stretch = 1 + TURN_JITTER * (2 * random_uniform(&scheduler->random) - 1);
		any_parked = false;
		for (size_t place = 0; place < count; place++) {
			size_t arm = scheduler->order[place];
			if (pair_is_lost(states, count) || scheduler_must_stop(scheduler))
				return true;
			if (states[arm] == RUN_PARKED &&
			    !executor->ops->advance(executor->self, arm, turn_of(scheduler, arm, stretch),
			                            scheduler->deadline_ns, &states[arm], error))
				return false;
			any_parked = any_parked || states[arm] == RUN_PARKED;
		}
	}
	return true;
}

/* Starts the arms one at a time, each as far as its first park. `started` counts them. */
static bool launch_all(struct scheduler *scheduler, size_t pair, enum run_state *states, size_t *started,
                       struct error *error)
{
	const struct executor *executor = &scheduler->executor;
	const struct comparison *comparison = scheduler->comparison;
	size_t count = comparison->arm_count;
	while (*started < count && !pair_is_lost(states, count) && !scheduler_must_stop(scheduler)) {
		size_t arm = scheduler->order[*started];
		struct launch launch = {arm,
		                        pair,
		                        scheduler->slots[arm],
		                        comparison->length,
		                        true,
		                        comparison->settling_frames};
		if (!executor->ops->start(executor->self, &launch, error))
			return false;
		++*started;
		if (!executor->ops->advance(executor->self, arm, 0, scheduler->deadline_ns, &states[arm],
		                            error))
			return false;
	}
	return true;
}

static bool pair_in_lockstep(struct scheduler *scheduler, size_t pair, struct error *error)
{
	struct comparison *comparison = scheduler->comparison;
	enum run_state states[COMPARISON_MOST_ARMS] = {0};
	struct findings of_hooks = {0};
	size_t started = 0;
	bool sound = !run_hook(scheduler, 0, HOOK_PREPARE, &of_hooks) ||
	             (launch_all(scheduler, pair, states, &started, error) &&
	              (started < comparison->arm_count || take_turns(scheduler, states, error)));
	/* Only now, as tearing one arm down would disturb another's last turn. */
	for (size_t place = 0; place < started; place++) {
		struct outcome outcome = {0};
		sound = finish_run(scheduler, scheduler->order[place], &outcome, sound, error);
		outcome.run.abandoned = outcome.run.abandoned || !sound;
		keep_run(scheduler, place, pair, &outcome.run);
		backlog_add(&scheduler->backlogs[scheduler->order[place]], &outcome.backlog);
	}
	run_hook(scheduler, 0, HOOK_CLEANUP, &of_hooks);
	if (of_hooks.count > 0) {
		if (started == 0)
			keep_run(scheduler, 0, pair, &(struct arm_run){0});
		for (size_t place = 0; place < MAX(started, 1); place++) {
			struct arm *arm = &comparison->arms[scheduler->order[place]];
			findings_add_all(&arm->runs[arm->run_count - 1].findings, &of_hooks);
		}
	}
	findings_finish(&of_hooks);
	return sound;
}

bool schedule_pair(struct scheduler *scheduler, size_t pair, struct error *error)
{
	choose_order(scheduler, scheduler->order);
	choose_order(scheduler, scheduler->slots);
	bool sound = scheduler->comparison->schedule == SCHEDULE_LOCKSTEP
	                     ? pair_in_lockstep(scheduler, pair, error)
	                     : pair_of_runs(scheduler, pair, error);
	scheduler->repeats_order = !pair_is_usable(scheduler->comparison, pair);
	if (!scheduler->repeats_order)
		scheduler->is_mid_block = !scheduler->is_mid_block;
	return sound;
}
