#include "experiment/steering.h"

#include <math.h>
#include <string.h>

#include "analyze/compare/effect.h"
#include "base/memory.h"
#include "experiment/blocks.h"
#include "experiment/choices.h"

/* Of the time. Threads that have a core each wait about 3% of it, for wake-ups and the display server. */
#define QUEUED_SHARE 0.08
/* With this much hitch time, the half of the frames that short turns discard is too much to lose. */
#define HITCHING_SHARE 0.02
/* Of the GPU's work that lockstep may leave unseen, beside half of the threshold. */
#define MIN_QUEUE_DEPTH_TOLERANCE 0.01
/* A shortened run lasts this long at least, and has room for a check of its turns. */
#define MIN_SHORTENED_NS (2 * SECOND_NS)
#define MIN_FITTED_NS (500 * MILLISECOND_NS)
#define MAX_SHORTENED_SHARE 0.75
#define PAIRS_TO_FIT 6.5

enum {
	MIN_SHORTENED_TURNS = 8,
	MAX_SHORTENED_SLICES = PLAY_SLICES / 2
};

static bool is_shortened(const struct steering *steering)
{
	return steering->state->play_share > 0;
}

static void set_length(struct steering *steering, struct length length)
{
	struct scheduler *scheduler = steering->scheduler;
	scheduler->length = length;
	scheduler->play_ns = length_play_ns(&length, &scheduler->warmup_stats);
}

void steering_choose_length(struct steering *steering)
{
	struct scheduler *scheduler = steering->scheduler;
	struct length length = choose_length(steering->plan, &scheduler->warmup_stats);
	scheduler->comparison->length = length;
	scheduler->state->by_frames =
		length.frames > 0 || choose_by_frames(steering->plan, &scheduler->warmup_stats);
	set_length(steering, length);
}

static void set_turns(struct comparison *comparison, struct turn_size turn)
{
	comparison->settling_frames = turn.discarded;
	comparison->turn_frames = turn.frames - turn.discarded;
}

/* The earlier pairs were those that led to the change, so the new schedule's error rate holds only without
 * them. */
static void begin_anew(struct steering *steering)
{
	struct scheduler *scheduler = steering->scheduler;
	struct comparison *comparison = scheduler->comparison;
	comparison->first_pair = comparison->last_pair + 1;
	comparison->pairs_elapsed_ns = 0;
	scheduler->is_mid_block = scheduler->repeats_order = false;
	memset(scheduler->queue_depths, 0, sizeof(scheduler->queue_depths));
	for (size_t arm = 0; arm < comparison->arm_count; arm++)
		comparison->arms[arm].checks = (struct turn_checks){0};
	design_drop_pairs(&comparison->design);
	memset(steering->steadiness, 0, sizeof(steering->steadiness));
	steering->state->fitted_slices = 0;
	if (is_shortened(steering))
		set_length(steering, comparison->length);
	steering->state->play_share = 0;
}

void steering_give_up_lockstep(struct steering *steering, const char *reason)
{
	struct comparison *comparison = steering->scheduler->comparison;
	begin_anew(steering);
	if (steering->plan->schedule == SCHEDULE_LOCKSTEP) {
		comparison->stop = STOP_FAILED;
		finding_hint(findings_add_as(&comparison->findings, FINDING_LOCKSTEP_UNAVAILABLE,
		                             SEVERITY_INVALID, "Lockstep was asked for, but %s.", reason),
		             "Use --schedule runs.");
		return;
	}
	comparison->schedule = SCHEDULE_RUNS;
	set_turns(comparison, (struct turn_size){0});
	findings_remove(&comparison->findings, FINDING_THREADS_QUEUED);
	finding_hint(
		findings_add(&comparison->findings, FINDING_LOCKSTEP_UNAVAILABLE,
	                     "Whole runs were used instead of lockstep, because %s.", reason),
		"The verdict is as sound, but takes longer on a noisy host. --schedule runs asks for this.");
}

static bool has_stated_turns(const struct plan *plan)
{
	return plan->turn_frames || plan->settling_frames;
}

static struct steadiness steadiness_of_warmups(const struct warmup_stats *warmup_stats, size_t arm)
{
	struct steadiness steadiness = {0};
	steadiness_add(&steadiness, &warmup_stats->arms[0].slices, &warmup_stats->arms[arm].slices);
	return steadiness;
}

/* Whether the warm-up runs showed about the same change early in the play as in all of it. */
static bool seemed_steady(const struct warmup_stats *warmup_stats, size_t slices)
{
	for (size_t arm = 1; arm < warmup_stats->count; arm++) {
		struct steadiness steadiness = steadiness_of_warmups(warmup_stats, arm);
		if (!steadiness_is_plausible(&steadiness, slices))
			return false;
	}
	return true;
}

/* Takes the turns, or whole runs where `auto` has something against them. */
static void take_turns_of(struct steering *steering, struct turn_size turn)
{
	struct scheduler *scheduler = steering->scheduler;
	AUTO_FREE char *drawback = turns_drawback(steering->plan, &scheduler->warmup_stats,
	                                          &scheduler->comparison->length, turn);
	set_turns(scheduler->comparison, turn);
	/*
	 * Beside short turns, a stretch adds much of the host's noise. Leaving it out costs more, though,
	 * where the change depends on the place in the play.
	 */
	scheduler->state->measures_checks = steering->state->has_long_turns ||
	                                    (scheduler->comparison->length.lenient &&
	                                     !seemed_steady(&scheduler->warmup_stats, PLAY_SLICES / 2));
	if (drawback && steering->plan->schedule == SCHEDULE_AUTO)
		steering_give_up_lockstep(steering, drawback);
}

static void note_queueing(struct steering *steering, double pressure)
{
	struct findings *findings = &steering->scheduler->comparison->findings;
	if (has_stated_turns(steering->plan))
		finding_hint(
			findings_add(
				findings, FINDING_THREADS_QUEUED,
				"Threads waited for a core %s of the time. The kernel spreads them "
				"differently in a "
				"long run than in short turns, so the change may be larger or smaller there.",
				format_percent(pressure).text),
			"Leave --turn-frames and --settle-frames out, or confirm it with --schedule runs.");
	else
		finding_hint(findings_add(findings, FINDING_THREADS_QUEUED,
		                          "Threads waited for a core %s of the time, so the arms took long "
		                          "turns: the kernel "
		                          "spreads threads differently in short ones.",
		                          format_percent(pressure).text),
		             "With more cores or fewer threads, a verdict comes sooner.");
}

/* Sets whether they are long ones. */
static struct turn_size choose_turns(struct steering *steering)
{
	const struct plan *plan = steering->plan;
	struct scheduler *scheduler = steering->scheduler;
	const struct warmup_stats *warmup_stats = &scheduler->warmup_stats;
	double pressure = 0;
	double hitch_share = 0;
	for (size_t i = 0; i < warmup_stats->count; i++) {
		pressure = fmax(pressure, warmup_stats->arms[i].cpu_pressure);
		hitch_share = fmax(hitch_share, warmup_stats->arms[i].hitch_share);
	}
	if (pressure >= QUEUED_SHARE)
		note_queueing(steering, pressure);
	bool hitches = hitch_share >= HITCHING_SHARE && scheduler->comparison->length.lenient;
	scheduler->long_turn = choose_long_turns(plan, warmup_stats);
	steering->state->has_long_turns = !has_stated_turns(plan) && (pressure >= QUEUED_SHARE || hitches);
	return steering->state->has_long_turns ? scheduler->long_turn
	                                       : choose_short_turns(plan, warmup_stats);
}

void steering_choose_schedule(struct steering *steering)
{
	struct scheduler *scheduler = steering->scheduler;
	if (steering->plan->schedule == SCHEDULE_RUNS)
		return;
	scheduler->comparison->schedule = SCHEDULE_LOCKSTEP;
	AUTO_FREE char *obstacle = plan_lockstep_obstacle(steering->plan);
	if (!obstacle)
		obstacle = scheduler->executor.ops->lockstep_obstacle(scheduler->executor.self);
	if (obstacle)
		steering_give_up_lockstep(steering, obstacle);
	else
		take_turns_of(steering, choose_turns(steering));
}

void steering_give_up_live(struct steering *steering, const char *reason)
{
	struct comparison *comparison = steering->scheduler->comparison;
	begin_anew(steering);
	comparison->schedule = SCHEDULE_RUNS;
	steering->state->has_long_turns = false;
	set_turns(comparison, (struct turn_size){0});
	findings_remove(&comparison->findings, FINDING_THREADS_QUEUED);
	findings_remove(&comparison->findings, FINDING_TURNS_DISAGREE);
	finding_hint(findings_add(&comparison->findings, FINDING_LIVE_UNAVAILABLE,
	                          "Each arm got launches of its own instead of live switching, because %s.",
	                          reason),
	             "The verdict is as sound, but takes longer.");
}

static void take_blocks_of(struct steering *steering, struct turn_size block)
{
	struct scheduler *scheduler = steering->scheduler;
	set_turns(scheduler->comparison, block);
	if (warmup_stats_fewest_frames(&scheduler->warmup_stats) < blocks_min_frames(scheduler))
		steering_give_up_live(steering, "the program ends before each arm has had its blocks");
}

void steering_choose_blocks(struct steering *steering)
{
	steering->scheduler->comparison->schedule = SCHEDULE_LIVE;
	take_blocks_of(steering, choose_turns(steering));
}

static double launches_ns(const struct warmup_stats *warmup_stats)
{
	double total_ns = 0;
	for (size_t i = 0; i < warmup_stats->count; i++)
		total_ns += warmup_stats->arms[i].launch_ns;
	return total_ns;
}

double steering_pair_ns(const struct steering *steering)
{
	const struct scheduler *scheduler = steering->scheduler;
	if (scheduler->comparison->schedule == SCHEDULE_LIVE) {
		double min_ns = blocks_min_frames(scheduler) *
		                warmup_stats_slowest(&scheduler->warmup_stats)->frame_ns;
		return scheduler->warmup_stats.arms[0].launch_ns + fmax(scheduler->play_ns, min_ns);
	}
	return launches_ns(&scheduler->warmup_stats) +
	       scheduler->play_ns * (double)scheduler->warmup_stats.count;
}

static bool may_shorten(const struct steering *steering)
{
	const struct comparison *comparison = steering->scheduler->comparison;
	const char *metric = steering->plan->options.metric;
	if (comparison->schedule == SCHEDULE_LIVE)
		return false;
	/* Steadiness is shown for the frame time, and a screenshot or a phase may lie anywhere. */
	if (is_shortened(steering) || !comparison->length.lenient || comparison->length.min_presents ||
	    comparison->cap.remedy == CAP_REMEDY_BUSY_TIME ||
	    !(string_equal(metric, METRIC_DEFAULT) || string_equal(metric, METRIC_FRAMES_FPS)))
		return false;
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		if (segments_count_measured(&comparison->arms[arm].segments) > 1)
			return false;
	}
	return true;
}

static void shorten(struct steering *steering, double share)
{
	struct scheduler *scheduler = steering->scheduler;
	set_length(steering, length_shorten(&scheduler->comparison->length, &scheduler->warmup_stats,
	                                    scheduler->state->by_frames, share));
	steering->state->play_share = share;
}

void steering_restore(struct steering *steering)
{
	struct scheduler *scheduler = steering->scheduler;
	const struct comparison *comparison = scheduler->comparison;
	struct warmup_stats *warmup_stats = &scheduler->warmup_stats;
	/* The new warm-up runs were under the cap that the pairs have left behind. */
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		double frame_ns = comparison_mean(comparison, arm, METRIC_DEFAULT);
		if (frame_ns > 0)
			warmup_stats->arms[arm].frame_ns = frame_ns;
	}
	scheduler->long_turn = choose_long_turns(steering->plan, warmup_stats);
	set_length(steering, comparison->length);
	if (is_shortened(steering))
		shorten(steering, steering->state->play_share);
}

double steering_shortest_pair_ns(const struct steering *steering)
{
	const struct scheduler *scheduler = steering->scheduler;
	double play_ns = scheduler->play_ns;
	if (may_shorten(steering))
		play_ns = fmin(play_ns, MIN_SHORTENED_NS);
	return launches_ns(&scheduler->warmup_stats) + play_ns * (double)scheduler->warmup_stats.count;
}

void steering_fit_budget(struct steering *steering, double left_ns)
{
	const struct scheduler *scheduler = steering->scheduler;
	const struct warmup_stats *warmup_stats = &scheduler->warmup_stats;
	double play_ns =
		fmax((left_ns / PAIRS_TO_FIT - launches_ns(warmup_stats)) / (double)warmup_stats->count,
	             MIN_FITTED_NS);
	double share = play_ns / scheduler->play_ns;
	if (!may_shorten(steering) || !(share * PLAY_SLICES < PLAY_SLICES - 1))
		return;
	size_t slices = (size_t)ceil(share * PLAY_SLICES);
	if (!seemed_steady(warmup_stats, slices))
		return;
	steering->state->fitted_slices = slices;
	shorten(steering, share);
}

static bool is_steady_for(const struct steering *steering, size_t slices)
{
	const struct comparison *comparison = steering->scheduler->comparison;
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		if (!steadiness_is_shown(&steering->steadiness[arm], slices, comparison->threshold))
			return false;
	}
	return true;
}

static void shorten_if_steady(struct steering *steering)
{
	const struct scheduler *scheduler = steering->scheduler;
	const struct comparison *comparison = scheduler->comparison;
	double turn_ns = (double)(comparison->turn_frames + comparison->settling_frames) *
	                 warmup_stats_slowest(&scheduler->warmup_stats)->frame_ns;
	double min_ns = fmax(MIN_SHORTENED_NS, MIN_SHORTENED_TURNS * turn_ns);
	for (size_t slices = 1; slices <= MAX_SHORTENED_SLICES && may_shorten(steering); slices++) {
		double share = (double)slices / PLAY_SLICES;
		if (share * scheduler->play_ns >= min_ns && is_steady_for(steering, slices))
			shorten(steering, share);
	}
}

static bool check_queue_depths(struct steering *steering)
{
	const struct comparison *comparison = steering->scheduler->comparison;
	double tolerance = fmax(comparison->threshold / 2, MIN_QUEUE_DEPTH_TOLERANCE);
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		if (!queue_depth_hides_work(&steering->scheduler->queue_depths[arm],
		                            comparison->settling_frames, tolerance))
			continue;
		AUTO_FREE char *reason =
			string_format("%s runs further ahead of its GPU than %s let it, which hides the "
		                      "GPU's time (more --settle-frames may do)",
		                      comparison->arms[arm].name,
		                      format_count(comparison->settling_frames, "settling frame").text);
		steering_give_up_lockstep(steering, reason);
		return false;
	}
	return true;
}

static char *describe_check(const struct steering *steering, size_t arm, struct check_result result)
{
	const struct comparison *comparison = steering->scheduler->comparison;
	bool is_live = comparison->schedule == SCHEDULE_LIVE;
	const char *const *names = is_live ? block_check_names : turn_check_names;
	return string_format("%s %s showed a change of %s in %s, and %s showed %s",
	                     steering->state->has_long_turns ? "long" : "short", is_live ? "blocks" : "turns",
	                     format_signed_percent(result.measured).text, comparison->arms[arm].name,
	                     names[result.check], format_signed_percent(result.other).text);
}

/* Why the turns or blocks so far are not to be believed, or NULL. */
static char *find_broken_check(const struct steering *steering)
{
	const struct comparison *comparison = steering->scheduler->comparison;
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		struct check_result result =
			turn_checks_judge(&comparison->arms[arm].checks, comparison->threshold,
		                          steering->state->has_long_turns);
		if (result.agreement == AGREEMENT_BROKEN)
			return describe_check(steering, arm, result);
	}
	return NULL;
}

static bool may_lengthen_turns(const struct steering *steering)
{
	return !steering->state->has_long_turns && !has_stated_turns(steering->plan);
}

static void begin_with_long(struct steering *steering, const char *what, const char *reason)
{
	finding_hint(findings_add(&steering->scheduler->comparison->findings, FINDING_TURNS_DISAGREE,
	                          "The comparison began again with long %s, because %s.", what, reason),
	             "The verdict comes from the later pairs alone.");
	begin_anew(steering);
	steering->state->has_long_turns = true;
}

void steering_check_blocks(struct steering *steering)
{
	AUTO_FREE char *reason = find_broken_check(steering);
	if (!reason)
		return;
	if (!may_lengthen_turns(steering)) {
		AUTO_FREE char *lingering = string_format("a switch lingers: %s", reason);
		steering_give_up_live(steering, lingering);
		return;
	}
	begin_with_long(steering, "blocks", reason);
	take_blocks_of(steering, choose_long_turns(steering->plan, &steering->scheduler->warmup_stats));
}

/* Returns whether the schedule stays. */
static bool check_turn_checks(struct steering *steering)
{
	AUTO_FREE char *reason = find_broken_check(steering);
	if (!reason)
		return true;
	if (may_lengthen_turns(steering)) {
		begin_with_long(steering, "turns", reason);
		take_turns_of(steering, steering->scheduler->long_turn);
	} else {
		steering_give_up_lockstep(steering, reason);
	}
	return false;
}

void steering_check_pair(struct steering *steering, size_t pair)
{
	const struct scheduler *scheduler = steering->scheduler;
	struct comparison *comparison = scheduler->comparison;
	if (comparison->stop != STOP_UNFINISHED || pair < comparison->first_pair)
		return;
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		if (!arm_run_is_valid(arm_find_run(&comparison->arms[0], pair)) ||
		    !arm_run_is_valid(arm_find_run(&comparison->arms[arm], pair)))
			continue;
		turn_checks_add(&comparison->arms[arm].checks, &scheduler->turns[0], &scheduler->turns[arm]);
		if (!is_shortened(steering))
			steadiness_add(&steering->steadiness[arm], &scheduler->slices[0],
			               &scheduler->slices[arm]);
	}
	if (comparison->schedule == SCHEDULE_LOCKSTEP &&
	    (!check_queue_depths(steering) || !check_turn_checks(steering)))
		return;
	shorten_if_steady(steering);
}

static bool is_about_rate(const struct comparison *comparison)
{
	return string_equal(comparison->metric, METRIC_FRAMES_FPS);
}

/* The checks are of the frame time, or under a cap of the busy time. */
static bool is_about_checked_time(const struct comparison *comparison)
{
	return comparison->schedule != SCHEDULE_RUNS &&
	       (string_equal(comparison->metric, METRIC_DEFAULT) || is_about_rate(comparison) ||
	        comparison->cap.remedy == CAP_REMEDY_BUSY_TIME);
}

/* What the check showed, as a change in the comparison's metric. */
static double change_of_check(const struct comparison *comparison, size_t arm,
                              const struct check_result *result)
{
	/* The busiest thread need not be the presenting one, so only the departure carries over. */
	if (comparison->cap.remedy == CAP_REMEDY_BUSY_TIME)
		return (1 + comparison->effects[arm - 1].change) * (1 + result->other) /
		               (1 + result->measured) -
		       1;
	return is_about_rate(comparison) ? 1 / (1 + result->other) - 1 : result->other;
}

/* Whether a check that is in doubt puts the change outside the interval. */
static bool is_contested(const struct steering *steering, size_t arm, struct check_result *result)
{
	const struct comparison *comparison = steering->scheduler->comparison;
	const struct effect *effect = &comparison->effects[arm - 1];
	*result = turn_checks_judge(&comparison->arms[arm].checks, comparison->threshold,
	                            steering->state->has_long_turns);
	double other = change_of_check(comparison, arm, result);
	return is_about_checked_time(comparison) && result->agreement != AGREEMENT_HOLDS &&
	       (other < effect->low || other > effect->high);
}

bool steering_is_in_doubt(const struct steering *steering)
{
	struct check_result result;
	for (size_t arm = 1; arm < steering->scheduler->comparison->arm_count; arm++) {
		if (is_contested(steering, arm, &result))
			return true;
	}
	return false;
}

/* With no more pairs to settle it, the interval has to take in both answers. */
static void widen_to_check(const struct steering *steering, size_t arm, struct check_result result)
{
	struct comparison *comparison = steering->scheduler->comparison;
	struct effect *effect = &comparison->effects[arm - 1];
	AUTO_FREE char *reason = describe_check(steering, arm, result);
	effect_widen(effect, change_of_check(comparison, arm, &result), comparison->threshold);
	finding_hint(findings_add(&comparison->findings, FINDING_TURNS_DISAGREE,
	                          "The interval was widened to hold both answers: %s.", reason),
	             "More pairs would tell whether that is chance. --schedule runs avoids the question.");
}

/* `same` must not rest on the first part of a play whose rest may differ. */
static void widen_to_whole_play(const struct steering *steering, size_t arm)
{
	struct comparison *comparison = steering->scheduler->comparison;
	struct effect *effect = &comparison->effects[arm - 1];
	if (!steering->state->fitted_slices)
		return;
	struct steadiness steadiness = steadiness_of_warmups(&steering->scheduler->warmup_stats, arm);
	double departure = steadiness.departures[steering->state->fitted_slices];
	if (is_about_rate(comparison))
		departure = -departure;
	double change = (1 + effect->change) * exp(-departure) - 1;
	if (effect->verdict != VERDICT_SAME || fabs(change) <= comparison->threshold)
		return;
	effect_widen(effect, change, comparison->threshold);
	finding_hint(
		findings_add(
			&comparison->findings, FINDING_PLAY_CUT_SHORT,
			"The budget paid only for the first part of the play. By the warm-up runs, all of it "
			"may differ by %s in %s, so the interval was widened.",
			format_signed_percent(change).text, comparison->arms[arm].name),
		"Raise --budget, or leave it out.");
}

/* Of the arm that played for longest. 0 if none has a valid run in that pair. */
static double span_of_pair(const struct comparison *comparison, size_t pair)
{
	double span_ns = 0;
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		const struct arm_run *run = arm_find_run(&comparison->arms[arm], pair);
		if (arm_run_is_valid(run))
			span_ns = fmax(span_ns, metrics_value(&run->metrics, METRIC_SPAN));
	}
	return span_ns;
}

static struct coverage coverage_of(const struct steering *steering)
{
	const struct comparison *comparison = steering->scheduler->comparison;
	const struct arm *first = &comparison->arms[0];
	struct coverage coverage = {0};
	double shortest_ns = INFINITY;
	for (size_t pair = comparison->first_pair; pair <= comparison->last_pair; pair++) {
		double span_ns = span_of_pair(comparison, pair);
		if (!coverage.play_ns)
			coverage.play_ns = (int64_t)span_ns;
		if (span_ns > 0)
			shortest_ns = fmin(shortest_ns, span_ns);
	}
	if (!coverage.play_ns)
		return coverage;
	if (is_shortened(steering) && shortest_ns < (double)coverage.play_ns * MAX_SHORTENED_SHARE)
		coverage.shortened_ns = (int64_t)shortest_ns;
	if (first->segments.count > 0 && !first->segments.items[0].is_measured &&
	    first->segments.items[0].kind == SEGMENT_LOADING)
		coverage.load_ns = (int64_t)fmax(comparison_mean(comparison, 0, METRIC_LOAD), 0);
	coverage.is_whole =
		!length_is_limited(&comparison->length) && (!is_shortened(steering) || coverage.shortened_ns);
	return coverage;
}

void steering_conclude(const struct steering *steering)
{
	struct comparison *comparison = steering->scheduler->comparison;
	struct check_result result;
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		if (is_contested(steering, arm, &result))
			widen_to_check(steering, arm, result);
		widen_to_whole_play(steering, arm);
	}
	comparison->coverage = coverage_of(steering);
}
