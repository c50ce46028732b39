#include "experiment/coverage.h"

#include <math.h>
#include <string.h>

#include "analyze/compare/effect.h"
#include "base/memory.h"
#include "experiment/blocks.h"
#include "experiment/choices.h"
#include "experiment/pair_length.h"

/* A shortened run lasts this long at least, and has room for a check of its turns. */
#define MIN_SHORTENED_NS (2 * SECOND_NS)
#define MIN_FITTED_NS (500 * MILLISECOND_NS)
#define MAX_SHORTENED_SHARE 0.75
#define PAIRS_TO_FIT 6.5
#define MIN_FULL_PAIRS 3
#define CLEAR_GAIN 0.95
/* A comparison stops at about this half width: a share of a change, and never less than the other. */
#define GOAL_SHARE 0.4
#define MIN_GOAL 0.001

enum {
	MIN_SHORTENED_TURNS = 8,
	MAX_SHORTENED_SLICES = PLAY_SLICES / 2
};

bool coverage_is_shortened(const struct steering *steering)
{
	return steering->state->play_share > 0;
}

static void set_length(struct steering *steering, struct length length)
{
	struct scheduler *scheduler = steering->scheduler;
	scheduler->length = length;
	scheduler->play_ns = length_play_ns(&length, &scheduler->warmup_stats);
}

void coverage_choose_length(struct steering *steering)
{
	struct scheduler *scheduler = steering->scheduler;
	struct length length = choose_length(steering->plan, &scheduler->warmup_stats);
	scheduler->comparison->length = length;
	scheduler->state->by_frames =
		length.frames > 0 || choose_by_frames(steering->plan, &scheduler->warmup_stats);
	set_length(steering, length);
}

static struct steadiness steadiness_of_warmups(const struct warmup_stats *warmup_stats, size_t arm)
{
	struct steadiness steadiness = {0};
	steadiness_add(&steadiness, &warmup_stats->arms[0].slices, &warmup_stats->arms[arm].slices);
	return steadiness;
}

bool coverage_seemed_steady(const struct warmup_stats *warmup_stats, size_t slices)
{
	for (size_t arm = 1; arm < warmup_stats->count; arm++) {
		struct steadiness steadiness = steadiness_of_warmups(warmup_stats, arm);
		if (!steadiness_is_plausible(&steadiness, slices))
			return false;
	}
	return true;
}

static double launches_ns(const struct warmup_stats *warmup_stats)
{
	double total_ns = 0;
	for (size_t i = 0; i < warmup_stats->count; i++)
		total_ns += warmup_stats->arms[i].launch_ns;
	return total_ns;
}

double coverage_pair_ns(const struct steering *steering)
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
	if (coverage_is_shortened(steering) || !comparison->length.lenient ||
	    comparison->length.min_presents || comparison->cap.remedy == CAP_REMEDY_BUSY_TIME ||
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

double coverage_shortest_pair_ns(const struct steering *steering)
{
	const struct scheduler *scheduler = steering->scheduler;
	double play_ns = scheduler->play_ns;
	if (may_shorten(steering))
		play_ns = fmin(play_ns, MIN_SHORTENED_NS);
	return launches_ns(&scheduler->warmup_stats) + play_ns * (double)scheduler->warmup_stats.count;
}

void coverage_fit_budget(struct steering *steering, double left_ns)
{
	const struct scheduler *scheduler = steering->scheduler;
	const struct warmup_stats *warmup_stats = &scheduler->warmup_stats;
	struct pair_model model = pair_model_assume(warmup_stats->count, launches_ns(warmup_stats));
	double fitting_ns = fmax((left_ns / PAIRS_TO_FIT - model.launches_ns) / model.arms, MIN_FITTED_NS);
	if (!may_shorten(steering) || !(fitting_ns / scheduler->play_ns * PLAY_SLICES < PLAY_SLICES - 1))
		return;
	/* Less of the play is covered only where that makes the interval clearly narrower. */
	double play_ns = fitting_ns;
	for (int step = 1; step < PLAY_SLICES; step++) {
		double shorter_ns = fitting_ns * (PLAY_SLICES - step) / PLAY_SLICES;
		double half_width = pair_model_half_width(&model, shorter_ns, left_ns);
		if (shorter_ns >= MIN_SHORTENED_NS &&
		    half_width < CLEAR_GAIN * pair_model_half_width(&model, play_ns, left_ns))
			play_ns = shorter_ns;
	}
	double share = play_ns / scheduler->play_ns;
	size_t slices = (size_t)ceil(share * PLAY_SLICES);
	bool has_room_for_interval = left_ns >= MIN_FULL_PAIRS * coverage_pair_ns(steering);
	if (!coverage_seemed_steady(warmup_stats, slices) && has_room_for_interval)
		return;
	steering->state->fitted_slices = slices;
	shorten(steering, share);
}

void coverage_refit_budget(struct steering *steering, size_t pairs, double pair_ns, double left_ns)
{
	const struct scheduler *scheduler = steering->scheduler;
	double pairs_to_come = PAIRS_TO_FIT - (double)pairs;
	if (!steering->state->fitted_slices || pairs_to_come * pair_ns <= left_ns)
		return;
	double launch_ns = launches_ns(&scheduler->warmup_stats);
	double factor = (left_ns / pairs_to_come - launch_ns) / (pair_ns - launch_ns);
	factor = fmax(factor, MIN_FITTED_NS / scheduler->play_ns);
	if (!(factor < CLEAR_GAIN))
		return;
	double share = steering->state->play_share * factor;
	steering->state->fitted_slices = (uint64_t)ceil(share * PLAY_SLICES);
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

/* How long pairs of that share of the play would take until every arm has a verdict. */
static double time_to_verdict_ns(const struct steering *steering, double share)
{
	const struct scheduler *scheduler = steering->scheduler;
	const struct comparison *comparison = scheduler->comparison;
	double longest_ns = 0;
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		const struct steadiness *steadiness = &steering->steadiness[arm];
		struct pair_model model =
			pair_model_assume(comparison->arm_count, launches_ns(&scheduler->warmup_stats));
		pair_model_fit(&model, steadiness, scheduler->play_ns);
		double change = fabs(steadiness->change / steadiness->pairs);
		double goal = fmax(fmax(comparison->threshold - change, GOAL_SHARE * change), MIN_GOAL);
		longest_ns = fmax(longest_ns, pair_model_time_ns(&model, share * scheduler->play_ns, goal));
	}
	return longest_ns;
}

void coverage_shorten_if_steady(struct steering *steering)
{
	const struct scheduler *scheduler = steering->scheduler;
	const struct comparison *comparison = scheduler->comparison;
	if (!may_shorten(steering))
		return;
	double turn_ns = (double)(comparison->turn_frames + comparison->settling_frames) *
	                 warmup_stats_slowest(&scheduler->warmup_stats)->frame_ns;
	double min_ns = fmax(MIN_SHORTENED_NS, MIN_SHORTENED_TURNS * turn_ns);
	double best_share = 1;
	for (size_t slices = MAX_SHORTENED_SLICES; slices > 0; slices--) {
		double share = (double)slices / PLAY_SLICES;
		if (share * scheduler->play_ns < min_ns || !is_steady_for(steering, slices))
			continue;
		if (time_to_verdict_ns(steering, share) < time_to_verdict_ns(steering, best_share))
			best_share = share;
	}
	if (best_share < 1)
		shorten(steering, best_share);
}

void coverage_begin_anew(struct steering *steering)
{
	memset(steering->steadiness, 0, sizeof(steering->steadiness));
	if (coverage_is_shortened(steering))
		set_length(steering, steering->scheduler->comparison->length);
	steering->state->play_share = 0;
	steering->state->fitted_slices = 0;
}

void coverage_restore(struct steering *steering)
{
	set_length(steering, steering->scheduler->comparison->length);
	if (coverage_is_shortened(steering))
		shorten(steering, steering->state->play_share);
}

void coverage_widen_to_whole_play(const struct steering *steering, size_t arm)
{
	struct comparison *comparison = steering->scheduler->comparison;
	struct effect *effect = &comparison->effects[arm - 1];
	if (!steering->state->fitted_slices)
		return;
	struct steadiness steadiness = steadiness_of_warmups(&steering->scheduler->warmup_stats, arm);
	double departure = steadiness.departures[steering->state->fitted_slices];
	if (comparison_is_about_rate(comparison))
		departure = -departure;
	double change = (1 + effect->change) * exp(-departure) - 1;
	bool is_false_same = effect->verdict == VERDICT_SAME && fabs(change) > comparison->threshold;
	bool is_far_off = !steadiness_is_plausible(&steadiness, steering->state->fitted_slices) &&
	                  (change < effect->low || change > effect->high);
	bool is_reversed = change * effect->change < 0 && fabs(change) > comparison->threshold &&
	                   steadiness_is_refuted(&steadiness, steering->state->fitted_slices);
	if (!is_false_same && !is_far_off && !is_reversed)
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

struct coverage coverage_of(const struct steering *steering)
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
	if (coverage_is_shortened(steering) && shortest_ns < (double)coverage.play_ns * MAX_SHORTENED_SHARE)
		coverage.shortened_ns = (int64_t)shortest_ns;
	if (first->segments.count > 0 && !first->segments.items[0].is_measured &&
	    first->segments.items[0].kind == SEGMENT_LOADING)
		coverage.load_ns = (int64_t)fmax(comparison_mean(comparison, 0, METRIC_LOAD), 0);
	coverage.is_whole = !length_is_limited(&comparison->length) &&
	                    (!coverage_is_shortened(steering) || coverage.shortened_ns);
	return coverage;
}
