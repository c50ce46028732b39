#include "experiment/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/compare/effect.h"
#include "analyze/compare/frame_ranges.h"
#include "analyze/compare/knob_effects.h"
#include "analyze/compare/scope_ranking.h"
#include "base/memory.h"
#include "base/redact.h"
#include "experiment/caps.h"
#include "experiment/choices.h"
#include "experiment/comparison_checks.h"
#include "experiment/explain.h"
#include "experiment/same_work.h"
#include "experiment/steering.h"

/* Where framelab chooses the length, the default budget grows to hold so many pairs, up to this time. */
#define PAIRS_IN_DEFAULT_BUDGET 8.5
#define MAX_DEFAULT_BUDGET_NS (1800 * SECOND_NS)
/* A difference in hitch time that is worth more pairs, and how much of its interval it then has to span. */
#define SUSPECTED_HITCH_SHARE 0.02
#define SUSPECTED_REACH 0.5

enum {
	MAX_FAILURES_IN_A_ROW = 3,
	MAX_DISTURBED_IN_A_ROW = 10, /* a busy host is no fault of the arm, and often passes */
	MANY_FAILURES = 5,           /* from here on, failing more often than not is too often */
	LOCKSTEP_TRIES = 2,          /* before `auto` gives it up */
};

struct tally {
	size_t runs, failures, in_a_row;
	size_t disturbed_in_a_row;
};

struct experiment {
	const struct plan *plan;
	struct scheduler scheduler;
	struct comparison *comparison;
	struct engine_observer observer;
	int64_t started_ns;
	struct tally tallies[COMPARISON_MAX_ARMS];
	size_t usable_pairs;
	struct steering steering;
};

static int64_t now_ns(const struct experiment *experiment)
{
	const struct executor *executor = &experiment->scheduler.executor;
	return executor->ops->now_ns(executor->self);
}

static void describe_knobs(const struct plan *plan, struct comparison *comparison)
{
	strings_add_all(&comparison->shown, &plan->shown);
	for (size_t i = 0; plan->knobs && i < plan->knobs->count; i++) {
		const struct knob *given = &plan->knobs->items[i];
		struct knob *knob = ARRAY_APPEND(comparison->knobs.items, comparison->knobs.count);
		*knob = (struct knob){string_copy(given->name),
		                      .largest_change = NAN,
		                      .exponent = NAN,
		                      NAN,
		                      NAN,
		                      NAN,
		                      NAN,
		                      NAN,
		                      NAN};
		for (size_t v = 0; v < given->values.count; v++) {
			AUTO_FREE char *assignment =
				string_format("%s=%s", given->name, given->values.items[v]);
			AUTO_FREE char *redacted = redact_text(assignment);
			strings_add(&knob->values,
			            redacted + strcspn(redacted, "=") + (strchr(redacted, '=') != NULL));
		}
	}
}

void engine_describe(const struct plan *plan, struct comparison *comparison)
{
	*comparison = (struct comparison){
		.name = string_copy(plan->name),
		.metric = string_copy(plan->options.metric),
		.threshold = plan->threshold,
		.schedule = plan->schedule == SCHEDULE_LOCKSTEP ? SCHEDULE_LOCKSTEP : SCHEDULE_RUNS,
		.length = plan->options.length,
		.seed = plan->seed,
		.pin_hz = plan->options.pin_hz > 0 ? plan->options.pin_hz : NAN,
		.first_pair = 1,
	};
	for (size_t i = 0; i < plan->arm_count; i++) {
		const struct arm_plan *arm = &plan->arms[i];
		*ARRAY_APPEND(comparison->arms, comparison->arm_count) = (struct arm){
			.name = string_copy(arm->name),
			.experiments = arm->experiments | plan_options_of(plan, i)->experiments,
			.command = redact_text(arm->line),
			.prepare = arm->prepare ? redact_text(arm->prepare) : NULL,
			.cleanup = arm->cleanup ? redact_text(arm->cleanup) : NULL,
		};
	}
	describe_knobs(plan, comparison);
	comparison_judge(comparison);
}

static void stop_early(struct experiment *experiment)
{
	const struct executor *executor = &experiment->scheduler.executor;
	experiment->comparison->stop =
		executor->ops->interrupted(executor->self) ? STOP_INTERRUPTED : STOP_BUDGET;
}

/* A program that ran well and drew nothing will do the same again. */
static bool is_hopeless(const struct arm_run *run)
{
	return findings_find(&run->findings, FINDING_NO_FRAMES) &&
	       !findings_find(&run->findings, FINDING_CRASHED);
}

/* The arm keeps its last try that was not cut short. */
static bool warm_up(struct experiment *experiment, size_t index, struct error *error)
{
	struct comparison *comparison = experiment->comparison;
	struct arm *arm = &comparison->arms[index];
	struct warmup_stats *warmup_stats = &experiment->scheduler.warmup_stats;
	const struct start_rule *start = &experiment->plan->options.start;
	struct launch launch = {.arm = index, .length = choose_warmup_length(experiment->plan, warmup_stats)};
	struct arm_run *kept = ARRAY_APPEND(arm->runs, arm->run_count);
	for (size_t tries = 1; comparison->stop == STOP_UNFINISHED; tries++) {
		struct outcome outcome;
		int64_t begin_ns = now_ns(experiment);
		bool ok = schedule_run(&experiment->scheduler, &launch, &outcome, error);
		outcome.run.order = index + 1;
		if (start->knows_scene)
			outcome.scene = start->scene;
		if (arm_run_is_valid(&outcome.run)) {
			warmup_stats_add_run(warmup_stats, &outcome, now_ns(experiment) - begin_ns);
			segments_add_all(&arm->segments, &outcome.segments, NULL);
		}
		outcome_finish(&outcome);
		bool replaces = tries == 1 || !outcome.run.abandoned;
		arm_run_finish(replaces ? kept : &outcome.run);
		if (replaces)
			*kept = outcome.run;
		if (!ok || arm_run_is_valid(kept))
			return ok;
		if (scheduler_must_stop(&experiment->scheduler))
			stop_early(experiment);
		if (comparison->stop != STOP_INTERRUPTED && !kept->abandoned &&
		    (comparison->stop == STOP_BUDGET || tries == MAX_FAILURES_IN_A_ROW || is_hopeless(kept)))
			check_failed_arm(comparison, index, tries, tries);
	}
	return true;
}

static bool tell_observer(struct experiment *experiment, struct error *error)
{
	const struct engine_observer *observer = &experiment->observer;
	experiment->comparison->elapsed_ns = now_ns(experiment) - experiment->started_ns;
	return !observer->on_pair || observer->on_pair(observer->self, experiment->comparison, error);
}

static bool has_elastic_budget(const struct plan *plan)
{
	return plan->has_default_budget && chooses_length(plan);
}

/* A game that loads slowly and then plays for 10 s would never get a verdict in two minutes. */
static void extend_budget(struct experiment *experiment)
{
	int64_t *deadline_ns = &experiment->scheduler.deadline_ns;
	if (!has_elastic_budget(experiment->plan))
		return;
	double needed_ns = (double)now_ns(experiment) +
	                   PAIRS_IN_DEFAULT_BUDGET * steering_pair_ns(&experiment->steering);
	*deadline_ns =
		MAX(*deadline_ns,
	            (int64_t)fmin(needed_ns, (double)(experiment->started_ns + MAX_DEFAULT_BUDGET_NS)));
}

static void settle_budget(struct experiment *experiment)
{
	const struct plan *plan = experiment->plan;
	struct scheduler *scheduler = &experiment->scheduler;
	if (has_elastic_budget(plan)) {
		scheduler->deadline_ns = experiment->started_ns + plan->budget_ns;
		extend_budget(experiment);
	} else if (plan->budget_ns) {
		steering_fit_budget(&experiment->steering,
		                    (double)(scheduler->deadline_ns - now_ns(experiment)));
	}
}

/* Under vsync all arms advance alike, so the warm-up runs cannot show whether the play follows frames or
 * time. */
static bool play_without_vsync(struct experiment *experiment, struct error *error)
{
	struct scheduler *scheduler = &experiment->scheduler;
	struct length length = choose_warmup_length(experiment->plan, &scheduler->warmup_stats);
	bool ok = true;
	length.lookahead_ns = 0;
	for (size_t arm = 0; ok && arm < scheduler->warmup_stats.count && !scheduler_must_stop(scheduler);
	     arm++) {
		struct launch launch = schedule_launch(scheduler, arm, length);
		struct outcome outcome;
		launch.purpose = "uncapped";
		ok = schedule_run(scheduler, &launch, &outcome, error);
		if (arm_run_is_valid(&outcome.run))
			warmup_stats_add_play(&scheduler->warmup_stats.arms[arm], &outcome);
		arm_run_finish(&outcome.run);
		outcome_finish(&outcome);
	}
	return ok;
}

static bool prepare_pairs(struct experiment *experiment, struct error *error)
{
	struct comparison *comparison = experiment->comparison;
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		if (scheduler_must_stop(&experiment->scheduler))
			stop_early(experiment);
		else if (!warm_up(experiment, arm, error))
			return false;
		if (comparison->stop != STOP_UNFINISHED)
			return true;
	}
	warmup_stats_reconcile(&experiment->scheduler.warmup_stats);
	steering_choose_length(&experiment->steering);
	if (experiment->plan->looks_past_caps && !caps_settle(&experiment->scheduler, error))
		return false;
	if (comparison->cap.remedy == CAP_REMEDY_NO_VSYNC && chooses_length(experiment->plan) &&
	    !play_without_vsync(experiment, error))
		return false;
	/* Without vsync, the frames may now be far shorter. */
	steering_choose_length(&experiment->steering);
	steering_choose_schedule(&experiment->steering);
	settle_budget(experiment);
	return comparison->stop != STOP_UNFINISHED || tell_observer(experiment, error);
}

/* Whether each arm was run to its end, or one failed, which makes a dropped pair. */
static bool pair_counts(const struct comparison *comparison, size_t pair)
{
	size_t valid = 0;
	size_t failed = 0;
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		const struct arm_run *run = arm_find_run(&comparison->arms[arm], pair);
		valid += arm_run_is_valid(run);
		failed += run && !run->abandoned && !arm_run_is_valid(run);
	}
	return valid == comparison->arm_count || failed > 0;
}

static void count_failures(struct experiment *experiment, size_t pair)
{
	struct comparison *comparison = experiment->comparison;
	bool may_fall_back =
		comparison->schedule == SCHEDULE_LOCKSTEP && experiment->plan->schedule == SCHEDULE_AUTO;
	size_t culprit = SIZE_MAX;
	bool any_pair_whole = false;
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		const struct arm_run *run = arm_find_run(&comparison->arms[arm], pair);
		struct tally *tally = &experiment->tallies[arm];
		if (!run || run->abandoned)
			continue;
		tally->disturbed_in_a_row =
			findings_find(&run->findings, FINDING_DISTURBED) ? tally->disturbed_in_a_row + 1 : 0;
		if (tally->disturbed_in_a_row == MAX_DISTURBED_IN_A_ROW)
			check_failed_arm(comparison, arm, MAX_DISTURBED_IN_A_ROW,
			                 tally->runs + MAX_DISTURBED_IN_A_ROW);
		if (tally->disturbed_in_a_row > 0)
			continue;
		tally->runs++;
		tally->failures += !arm_run_is_valid(run);
		tally->in_a_row = arm_run_is_valid(run) ? 0 : tally->in_a_row + 1;
		if (tally->in_a_row >= MAX_FAILURES_IN_A_ROW ||
		    (tally->failures >= MANY_FAILURES && tally->failures * 2 > tally->runs))
			culprit = arm;
	}
	for (size_t earlier = 1; may_fall_back && earlier <= MIN(pair, LOCKSTEP_TRIES); earlier++) {
		bool whole = true;
		for (size_t arm = 0; arm < comparison->arm_count; arm++)
			whole = whole && arm_run_is_valid(arm_find_run(&comparison->arms[arm], earlier));
		any_pair_whole = any_pair_whole || whole;
	}
	bool keeps_failing = (pair == LOCKSTEP_TRIES && !any_pair_whole) || culprit != SIZE_MAX;
	AUTO_FREE char *reason =
		may_fall_back && keeps_failing ? check_lockstep_failure(comparison, pair) : NULL;
	if (reason)
		steering_give_up_lockstep(&experiment->steering, reason);
	else if (culprit != SIZE_MAX)
		check_failed_arm(comparison, culprit, experiment->tallies[culprit].failures,
		                 experiment->tallies[culprit].runs);
}

static bool has_all_pairs(const struct experiment *experiment)
{
	const struct comparison *comparison = experiment->comparison;
	for (size_t i = 0; i + 1 < comparison->arm_count; i++) {
		if (comparison->effects[i].pairs < experiment->plan->pairs)
			return false;
	}
	return experiment->plan->pairs > 0;
}

static bool has_time_for_pair(const struct experiment *experiment)
{
	int64_t usual_ns = experiment->usable_pairs
	                           ? experiment->comparison->pairs_elapsed_ns /
	                                     (int64_t)(experiment->comparison->last_pair + 1 -
	                                               experiment->comparison->first_pair)
	                           : 0;
	return !scheduler_must_stop(&experiment->scheduler) &&
	       usual_ns <= experiment->scheduler.deadline_ns - now_ns(experiment);
}

/* After a change of schedule. */
static void count_anew(struct experiment *experiment)
{
	experiment->usable_pairs = 0;
	memset(experiment->tallies, 0, sizeof(experiment->tallies));
	extend_budget(experiment);
}

/* Whether an arm seems to stutter much more or less than the first, although that is not sure yet. */
static bool suspects_stutter(const struct comparison *comparison)
{
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		struct effect hitches =
			comparison_effect(comparison, arm, METRIC_HITCH_SHARE,
		                          EFFECT_FAMILY_ALPHA / (double)(comparison->arm_count - 1));
		double reach = hitches.difference_high - hitches.difference;
		if (!effect_shows_stutter(&hitches) &&
		    fabs(hitches.difference) >= fmax(SUSPECTED_HITCH_SHARE, SUSPECTED_REACH * reach))
			return true;
	}
	return false;
}

static bool is_settled(const struct experiment *experiment, bool is_clear)
{
	const struct stop_rule *stop_rule = &experiment->plan->stop_rule;
	const struct comparison *comparison = experiment->comparison;
	if (stop_rule->is_settled ? !stop_rule->is_settled(stop_rule->self, comparison)
	                          : !is_clear || suspects_stutter(comparison))
		return false;
	if (comparison->schedule == SCHEDULE_RUNS)
		return !experiment->scheduler.is_mid_block;
	return !steering_is_in_doubt(&experiment->steering);
}

static bool run_pair(struct experiment *experiment, struct error *error)
{
	struct comparison *comparison = experiment->comparison;
	size_t pair = comparison->last_pair + 1;
	int64_t begin_ns = now_ns(experiment);
	if (!schedule_pair(&experiment->scheduler, pair, error))
		return false;
	if (!pair_counts(comparison, pair)) {
		stop_early(experiment);
		return true;
	}
	comparison->last_pair = pair;
	comparison->pairs_elapsed_ns += now_ns(experiment) - begin_ns;
	experiment->usable_pairs += pair_is_usable(comparison, pair);
	count_failures(experiment, pair);
	steering_check_pair(&experiment->steering, pair);
	if (comparison->first_pair > pair)
		count_anew(experiment);
	bool is_clear = comparison_judge(comparison);
	if (comparison->stop != STOP_UNFINISHED)
		return true;
	is_clear = is_settled(experiment, is_clear);
	if (has_all_pairs(experiment))
		comparison->stop = STOP_PAIRS;
	else if (is_clear && !experiment->plan->pairs)
		comparison->stop = STOP_CLEAR;
	return tell_observer(experiment, error);
}

bool engine_run(const struct plan *plan, struct executor executor, struct engine_observer observer,
                struct comparison *comparison, struct error *error)
{
	engine_describe(plan, comparison);
	struct experiment experiment = {
		.plan = plan,
		.scheduler = {executor, comparison, {plan->seed}, INT64_MAX, plan->is_strict},
		.comparison = comparison,
		.observer = observer,
		.started_ns = executor.ops->now_ns(executor.self),
		.steering = {.plan = plan, .scheduler = &experiment.scheduler},
	};
	if (has_elastic_budget(plan))
		experiment.scheduler.deadline_ns = experiment.started_ns + MAX_DEFAULT_BUDGET_NS;
	else if (plan->budget_ns)
		experiment.scheduler.deadline_ns = experiment.started_ns + plan->budget_ns;
	bool ok = prepare_pairs(&experiment, error);
	while (ok && comparison->stop == STOP_UNFINISHED) {
		if (has_time_for_pair(&experiment))
			ok = run_pair(&experiment, error);
		else
			stop_early(&experiment);
	}
	comparison->elapsed_ns = now_ns(&experiment) - experiment.started_ns;
	if (ok && plan->explains && comparison->stop != STOP_FAILED && comparison->last_pair > 0)
		ok = explain_run(&experiment.scheduler, error);
	if (ok && comparison->stop != STOP_FAILED && executor.ops->compare_images)
		ok = executor.ops->compare_images(executor.self, comparison, error);
	if (!ok && error->kind == ERROR_INTERRUPTED)
		comparison->stop = STOP_INTERRUPTED;
	else if (!ok)
		check_error(comparison, error);
	comparison_judge(comparison);
	steering_conclude(&experiment.steering);
	if (!plan->stop_rule.is_settled)
		comparison_judge_others(comparison);
	if (comparison->stop != STOP_FAILED) {
		comparison_rank_scopes(comparison);
		comparison_locate(comparison);
		comparison_judge_knobs(comparison);
		same_work_check_invariants(plan, comparison);
	}
	check_comparison(comparison);
	warmup_stats_finish(&experiment.scheduler.warmup_stats);
	return ok || error->kind == ERROR_INTERRUPTED;
}
