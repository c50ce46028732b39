#include "experiment/resume.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "experiment/arm_files.h"
#include "experiment/choices.h"

#define AFRESH "run the comparison afresh, without --resume"

static bool has_verdicts(const struct comparison *comparison)
{
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		const struct effect *effect = comparison_find_effect(comparison, arm, comparison->metric);
		if (!effect || effect->verdict == VERDICT_INCONCLUSIVE)
			return false;
	}
	return comparison->stop != STOP_INTERRUPTED && comparison->stop != STOP_UNFINISHED;
}

/* Why it cannot go on, or NULL. */
static const char *obstacle_of(const struct comparison *comparison, const struct host_identity *host)
{
	if (!comparison->directory)
		return "an earlier release made it, whose statistics leave no room for more pairs";
	if (comparison->stop == STOP_FAILED)
		return "it failed";
	if (design_count_pairs(&comparison->design) == 0)
		return "it has no valid pair to keep";
	if (comparison->design.stage_count + DESIGN_MAX_STAGES_AT_ONCE > DESIGN_MAX_STAGES)
		return "it has been resumed as often as its error rate allows";
	if (has_verdicts(comparison))
		return "it has its verdict";
	if (!host_identity_is_same(&comparison->host, host))
		return "it was measured on another machine or kernel";
	return NULL;
}

bool resume_check_files(const struct comparison *comparison, struct error *error)
{
	for (const struct arm *arm = comparison->arms; arm < comparison->arms + comparison->arm_count;
	     arm++) {
		const char *path = arm_files_find_changed(&arm->files);
		if (!path)
			continue;
		error_set(error, ERROR_INPUT,
		          "the comparison cannot be resumed: %s has changed since arm %s ran with it", path,
		          arm->name);
		return error_hint(error, AFRESH);
	}
	return true;
}

bool resume_check(const struct comparison *comparison, const struct host_identity *host, struct error *error)
{
	const char *obstacle = obstacle_of(comparison, host);
	if (obstacle) {
		error_set(error, ERROR_INPUT, "the comparison cannot be resumed: %s", obstacle);
		return error_hint(error, AFRESH);
	}
	AUTO_FREE char *here = path_absolute(".");
	AUTO_FREE char *shown = redact_text(here);
	if (string_equal(here, comparison->directory) || string_equal(shown, comparison->directory))
		return resume_check_files(comparison, error);
	error_set(error, ERROR_INPUT, "the arms ran in %s, and may mean other files here",
	          comparison->directory);
	return error_hint(error, "resume it from that folder");
}

/* The other findings follow from the runs, and are made again at the end. */
static void keep_lasting_findings(struct comparison *comparison)
{
	struct findings lasting = {0};
	for (size_t i = 0; i < comparison->findings.count; i++) {
		struct finding *finding = &comparison->findings.items[i];
		bool is_of_schedule = finding->id == FINDING_LOCKSTEP_UNAVAILABLE ||
		                      finding->id == FINDING_THREADS_QUEUED ||
		                      finding->id == FINDING_LIVE_UNAVAILABLE;
		bool tells_of_restart = finding->id == FINDING_TURNS_DISAGREE && comparison->first_pair > 1 &&
		                        !findings_find(&lasting, FINDING_TURNS_DISAGREE);
		if (is_of_schedule || tells_of_restart)
			findings_add_all(&lasting, &(struct findings){.items = finding, .count = 1});
	}
	findings_finish(&comparison->findings);
	comparison->findings = lasting;
}

void resume_reopen(const struct plan *plan, struct comparison *comparison)
{
	for (struct arm *arm = comparison->arms; arm < comparison->arms + comparison->arm_count; arm++) {
		while (arm->run_count > 0 && arm->runs[arm->run_count - 1].pair > comparison->last_pair)
			arm_run_finish(&arm->runs[--arm->run_count]);
	}
	keep_lasting_findings(comparison);
	comparison_clear_conclusions(comparison);
	comparison->stop = STOP_UNFINISHED;
	comparison->threshold = plan->threshold;
}

static bool check_unchanged(const struct arm *arm, const char *what, const char *before, const char *now,
                            struct error *error)
{
	if (string_equal(before, now))
		return true;
	error_set(error, ERROR_INPUT, "the %s of arm %s was %s, and is now %s", what, arm->name,
	          before ? before : "unknown", now ? now : "unknown");
	return error_hint(error, AFRESH);
}

static bool check_run(const struct executor *executor, const struct arm *arm, const struct arm_run *run,
                      struct error *error)
{
	if (arm_run_is_valid(run))
		return true;
	if (run->abandoned && !executor->ops->interrupted(executor->self)) {
		error_set(error, ERROR_INPUT,
		          "the budget ran out in the warm-up runs; the result is as it was");
		return error_hint(error, "raise --budget");
	}
	if (run->abandoned)
		return error_set(error, ERROR_INTERRUPTED,
		                 "stopped in the warm-up runs; the result is as it was");
	error_set(error, ERROR_WORKLOAD, "arm %s no longer runs: %s", arm->name,
	          findings_worst(&run->findings)->message);
	return error_hint(error, "the result is as it was");
}

static bool warm_arm_up(const struct plan *plan, struct scheduler *scheduler, size_t index,
                        struct error *error)
{
	const struct executor *executor = &scheduler->executor;
	const struct arm *arm = &scheduler->comparison->arms[index];
	AUTO_FREE char *build_id = string_copy(arm->build_id);
	AUTO_FREE char *commit = string_copy(arm->source.commit);
	AUTO_FREE char *renderer = string_copy(arm->renderer);
	struct launch launch = {.arm = index,
	                        .length = choose_warmup_length(plan, &scheduler->warmup_stats),
	                        .resumptions = scheduler->comparison->design.stage_count};
	struct outcome outcome;
	int64_t begin_ns = executor->ops->now_ns(executor->self);
	bool ok = schedule_run(scheduler, &launch, &outcome, error);
	ok = ok && check_run(executor, arm, &outcome.run, error);
	if (ok)
		warmup_stats_add_run(&scheduler->warmup_stats, &outcome,
		                     executor->ops->now_ns(executor->self) - begin_ns);
	arm_run_finish(&outcome.run);
	outcome_finish(&outcome);
	if (!ok || !check_unchanged(arm, "build id", build_id, arm->build_id, error))
		return false;
	/* A build id says exactly what ran, whatever has been committed since. */
	if (!build_id && !check_unchanged(arm, "commit", commit, arm->source.commit, error))
		return false;
	return check_unchanged(arm, "renderer", renderer, arm->renderer, error);
}

bool resume_warm_up(const struct plan *plan, struct scheduler *scheduler, struct error *error)
{
	if (plan->arm_count != scheduler->comparison->arm_count)
		return error_set(error, ERROR_INPUT,
		                 "the stored comparison has %zu arms, and its command line %zu",
		                 scheduler->comparison->arm_count, plan->arm_count);
	bool is_live = scheduler->comparison->schedule == SCHEDULE_LIVE;
	for (size_t arm = 0; arm < (is_live ? 1 : plan->arm_count); arm++) {
		if (!warm_arm_up(plan, scheduler, arm, error))
			return false;
	}
	if (is_live)
		warmup_stats_share_play(&scheduler->warmup_stats, plan->arm_count);
	scheduler->has_tested_caps = true;
	warmup_stats_reconcile(&scheduler->warmup_stats);
	return true;
}
