#include "experiment/schedules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "experiment/turns.h"

/* A later launch's scene is the warm-up run's if their work and their lengths are within this factor. */
#define SAME_SCENE_FACTOR 1.4

void outcome_finish(struct outcome *outcome)
{
	segments_finish(&outcome->segments);
	rankings_finish(&outcome->rankings);
	stream_free_frames(&outcome->switched);
}

struct launch schedule_launch(const struct scheduler *scheduler, size_t arm, struct length length)
{
	return (struct launch){
		.arm = arm,
		.length = length,
		.probes = scheduler->pass_rankings ? PASS_PROBES : 0,
		.purpose = scheduler->pass_rankings ? "passes" : NULL,
		.scene = &scheduler->warmup_stats.arms[arm].scene,
		.slices_by_frames = scheduler->state->by_frames,
		.disable_vsync = scheduler->comparison->cap.disable_vsync,
		.delay_ns = scheduler->comparison->cap.delay_ns,
		.judges_busy_time = scheduler->comparison->cap.remedy == CAP_REMEDY_BUSY_TIME,
	};
}

bool scheduler_must_stop(const struct scheduler *scheduler)
{
	const struct executor *executor = &scheduler->executor;
	return executor->ops->interrupted(executor->self) ||
	       executor->ops->now_ns(executor->self) >= scheduler->deadline_ns;
}

void scheduler_stop_early(struct scheduler *scheduler)
{
	const struct executor *executor = &scheduler->executor;
	scheduler->comparison->stop =
		executor->ops->interrupted(executor->self) ? STOP_INTERRUPTED : STOP_BUDGET;
}

static bool run_fixture(struct scheduler *scheduler, size_t arm, enum fixture fixture,
                        struct findings *findings)
{
	/* What was prepared is cleaned up, whatever the budget says. */
	int64_t deadline_ns = fixture == FIXTURE_PREPARE ? scheduler->deadline_ns : INT64_MAX;
	return scheduler->executor.ops->fixture(scheduler->executor.self, arm, fixture, deadline_ns,
	                                        findings);
}

/* Keeps the first error. */
static bool finish_run(struct scheduler *scheduler, size_t arm, struct outcome *outcome, bool ok,
                       struct error *error)
{
	struct error later;
	const struct executor *executor = &scheduler->executor;
	bool has_finished = executor->ops->finish(executor->self, arm, &scheduler->comparison->arms[arm],
	                                          outcome, ok ? error : &later);
	return has_finished && ok;
}

bool schedule_run(struct scheduler *scheduler, const struct launch *launch, struct outcome *outcome,
                  struct error *error)
{
	const struct executor *executor = &scheduler->executor;
	struct findings of_fixtures = {0};
	enum run_state state = RUN_PARKED;
	*outcome = (struct outcome){0};
	bool prepared = run_fixture(scheduler, launch->arm, FIXTURE_PREPARE, &of_fixtures);
	bool ok = true;
	if (prepared)
		ok = executor->ops->start(executor->self, launch, error);
	if (prepared && ok) {
		ok = executor->ops->advance(executor->self, launch->arm, TURN_USUAL, (struct turn_size){0},
		                            scheduler->deadline_ns, &state, error);
		ok = finish_run(scheduler, launch->arm, outcome, ok, error);
	}
	outcome->run.abandoned = outcome->run.abandoned || !ok || (!prepared && of_fixtures.count == 0);
	run_fixture(scheduler, launch->arm, FIXTURE_CLEANUP, &of_fixtures);
	findings_add_all(&outcome->run.findings, &of_fixtures);
	findings_finish(&of_fixtures);
	return ok;
}

static bool is_near(double a, double b)
{
	return fabs(log(a / b)) <= log(SAME_SCENE_FACTOR);
}

static bool is_same_scene(const struct segment *known, const struct segment *scene, bool is_last)
{
	if (!known || work_level_distance(known->level, scene->level) > log(SAME_SCENE_FACTOR))
		return false;
	return is_last || is_near((double)known->duration_ns, (double)scene->duration_ns) ||
	       is_near((double)(known->last_frame - known->first_frame),
	               (double)(scene->last_frame - scene->first_frame));
}

/* Scenes are compared by their numbers, so a run keeps their figures only as far as it found the warm-up
 * run's. */
static void drop_other_scenes(const struct arm *arm, struct outcome *outcome)
{
	struct metrics *metrics = &outcome->run.metrics;
	size_t count = segments_count_measured(&outcome->segments);
	size_t known = segments_count_measured(&arm->segments);
	size_t same = 0;
	while (same < count && known > 1 &&
	       is_same_scene(segments_measured_scene(&arm->segments, same + 1),
	                     segments_measured_scene(&outcome->segments, same + 1),
	                     same + 1 == MIN(known, count)))
		same++;
	for (size_t i = metrics->count; i-- > 0;) {
		const char *name = metrics->items[i].name;
		if (string_starts_with(name, METRIC_OF_SCENE) &&
		    strtoul(name + strlen(METRIC_OF_SCENE), NULL, 10) > same)
			metrics_remove(metrics, name);
	}
}

/* Finishes the outcome. */
static void keep_run(struct scheduler *scheduler, size_t place, size_t pair, struct outcome *outcome)
{
	size_t index = scheduler->order[place];
	struct arm *arm = &scheduler->comparison->arms[index];
	struct arm_run *kept = ARRAY_APPEND(arm->runs, arm->run_count);
	drop_other_scenes(arm, outcome);
	scheduler->turns[index] = outcome->turns;
	scheduler->slices[index] = outcome->slices;
	if (scheduler->pass_rankings) {
		scheduler->pass_rankings[index] = outcome->rankings;
		outcome->rankings = (struct rankings){0};
	}
	outcome_finish(outcome);
	*kept = outcome->run;
	kept->pair = pair;
	kept->order = place + 1;
	if (arm_run_is_valid(kept))
		metrics_get(&kept->metrics, METRIC_DEFAULT, &scheduler->warmup_stats.arms[index].frame_ns);
}

bool pair_is_lost(const enum run_state *states, size_t arm_count)
{
	size_t failed = 0;
	for (size_t arm = 1; arm < arm_count; arm++)
		failed += states[arm] == RUN_FAILED;
	return states[0] == RUN_FAILED || failed == arm_count - 1;
}

bool pair_is_usable(const struct comparison *comparison, size_t pair)
{
	enum run_state states[COMPARISON_MAX_ARMS] = {0};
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

void schedule_apply_strictness(const struct scheduler *scheduler, struct arm_run *run)
{
	if (scheduler->is_strict && findings_status(&run->findings) == SEVERITY_NOT_QUOTABLE)
		finding_hint(findings_add(&run->findings, FINDING_DISTURBED,
		                          "--strict drops this run, because the host was unfit."),
		             "Put the host right, or accept that cause with --allow.");
}

static bool pair_of_runs(struct scheduler *scheduler, size_t pair, struct error *error)
{
	struct comparison *comparison = scheduler->comparison;
	enum run_state states[COMPARISON_MAX_ARMS] = {0};
	bool ok = true;
	for (size_t place = 0; ok && place < comparison->arm_count; place++) {
		if (scheduler_must_stop(scheduler) || pair_is_lost(states, comparison->arm_count))
			break;
		struct launch launch = schedule_launch(scheduler, scheduler->order[place], scheduler->length);
		struct outcome outcome;
		launch.pair = pair;
		ok = schedule_run(scheduler, &launch, &outcome, error);
		schedule_apply_strictness(scheduler, &outcome.run);
		states[launch.arm] = arm_run_is_valid(&outcome.run) ? RUN_DONE : RUN_FAILED;
		keep_run(scheduler, place, pair, &outcome);
	}
	return ok;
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
		struct launch launch = schedule_launch(scheduler, arm, scheduler->length);
		launch.pair = pair;
		launch.slot = scheduler->slots[arm];
		launch.parks = true;
		launch.settling_frames = comparison->settling_frames;
		if (!executor->ops->start(executor->self, &launch, error))
			return false;
		++*started;
		if (!executor->ops->advance(executor->self, arm, TURN_USUAL, (struct turn_size){0},
		                            scheduler->deadline_ns, &states[arm], error))
			return false;
	}
	return true;
}

static bool pair_in_lockstep(struct scheduler *scheduler, size_t pair, struct error *error)
{
	struct comparison *comparison = scheduler->comparison;
	enum run_state states[COMPARISON_MAX_ARMS] = {0};
	struct findings of_fixtures = {0};
	size_t started = 0;
	bool ok = true;
	if (run_fixture(scheduler, 0, FIXTURE_PREPARE, &of_fixtures))
		ok = launch_all(scheduler, pair, states, &started, error);
	quiet_host_begin_pair(&scheduler->quiet_host, &scheduler->executor);
	if (ok && started == comparison->arm_count)
		ok = turns_take(scheduler, states, error);
	/*
	 * Only now, as tearing one arm down would disturb another's last turn. The first goes last, because
	 * the others may use services that it has started.
	 */
	for (size_t place = started; place-- > 0;) {
		struct outcome outcome = {0};
		ok = finish_run(scheduler, scheduler->order[place], &outcome, ok, error);
		outcome.run.abandoned = outcome.run.abandoned || !ok;
		quiet_host_deduct(&scheduler->quiet_host, scheduler->order[place], comparison->cap.delay_ns,
		                  &outcome.run.metrics);
		keep_run(scheduler, place, pair, &outcome);
		queue_depth_add(&scheduler->queue_depths[scheduler->order[place]], &outcome.queue_depth);
	}
	run_fixture(scheduler, 0, FIXTURE_CLEANUP, &of_fixtures);
	if (of_fixtures.count > 0) {
		if (started == 0)
			keep_run(scheduler, 0, pair, &(struct outcome){0});
		for (size_t place = 0; place < MAX(started, 1); place++) {
			struct arm *arm = &comparison->arms[scheduler->order[place]];
			findings_add_all(&arm->runs[arm->run_count - 1].findings, &of_fixtures);
		}
	}
	findings_finish(&of_fixtures);
	return ok;
}

bool schedule_pair(struct scheduler *scheduler, size_t pair, struct error *error)
{
	choose_order(scheduler, scheduler->order);
	choose_order(scheduler, scheduler->slots);
	bool ok = scheduler->comparison->schedule == SCHEDULE_LOCKSTEP
	                  ? pair_in_lockstep(scheduler, pair, error)
	                  : pair_of_runs(scheduler, pair, error);
	scheduler->repeats_order = !pair_is_usable(scheduler->comparison, pair);
	if (!scheduler->repeats_order)
		scheduler->is_mid_block = !scheduler->is_mid_block;
	return ok;
}
