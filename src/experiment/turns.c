#include "experiment/turns.h"

#include <math.h>

/*
 * Turns vary by up to this share, so that no period in the program or the host can fall in step with them,
 * and so that a backlog which grows with their length shows.
 */
#define TURN_JITTER 0.5

/* A stretch that checks the usual turns, and the share of a run that it may take. A long turn gets a third of
 * that. */
#define STRETCH_NS (1500 * MILLISECOND_NS)
#define STRETCH_SHARE 0.25
#define LONG_TURN_SHARE (1.0 / 3)
/* A check has to be this many times as long as what it checks. */
#define CHECK_FACTOR 2

/* An arm that is behind makes that up over so many rounds, in turns of up to so many times the length. */
#define CATCH_UP_ROUNDS 4
#define MAX_CATCH_UP_FACTOR 2

/* The turns of one pair that check the others. */
struct check_turns {
	double frames[TURN_KIND_COUNT]; /* 0 for none */
	size_t rounds[TURN_KIND_COUNT]; /* before which each comes */
};

struct turn_size turns_size(const struct scheduler *scheduler, size_t arm, double measured, double discarded)
{
	double scale = 1;
	double frame_ns = scheduler->warmup_stats.arms[arm].frame_ns;
	if (!scheduler->state->by_frames && frame_ns > 0)
		scale = warmup_stats_slowest(&scheduler->warmup_stats)->frame_ns / frame_ns;
	struct turn_size size = {.discarded = (uint64_t)round(discarded * scale)};
	size.frames = size.discarded;
	if (measured > 0)
		size.frames += (uint64_t)fmax(round(measured * scale), 1);
	return size;
}

double turns_draw_frames(struct scheduler *scheduler)
{
	/* The turns stay as long as they were before fewer of their frames were discarded. */
	double frames = (double)scheduler->comparison->turn_frames;
	double first_frames = frames - (double)scheduler->state->reclaimed_frames;
	return frames + first_frames * TURN_JITTER * (2 * random_uniform(&scheduler->random) - 1);
}

/* They come at random places, so that what the scene does there adds noise to a check, and no bias. */
static struct check_turns plan_checks(struct scheduler *scheduler)
{
	const struct comparison *comparison = scheduler->comparison;
	const struct length *length = &scheduler->length;
	struct check_turns checks = {0};
	double frame_ns = warmup_stats_slowest(&scheduler->warmup_stats)->frame_ns;
	double usual = (double)(comparison->settling_frames + comparison->turn_frames);
	double frames = scheduler->play_ns / frame_ns;
	bool adds_discarded = length_is_limited(length) && !length->counts_discarded;
	if (!isfinite(frames) || scheduler->skips_checks)
		return checks;
	if (adds_discarded)
		frames *= usual / (double)comparison->turn_frames;
	/* Its frames may go unmeasured, so it must leave most of every scene. */
	double scenes = fmax((double)segments_count_measured(&comparison->arms[0].segments), 1);
	checks.frames[TURN_STRETCH] =
		fmin(fmax(STRETCH_NS / frame_ns, CHECK_FACTOR * usual), STRETCH_SHARE * frames / scenes);
	/* One that is measured takes nothing from a scene. */
	if (scheduler->state->measures_checks && CHECK_FACTOR * usual <= frames / 2)
		checks.frames[TURN_STRETCH] = fmax(checks.frames[TURN_STRETCH], CHECK_FACTOR * usual);
	checks.frames[TURN_LONG] =
		fmin((double)scheduler->long_turn.frames, LONG_TURN_SHARE * checks.frames[TURN_STRETCH]);
	for (enum turn_kind kind = TURN_LONG; kind < TURN_KIND_COUNT; kind++) {
		if (checks.frames[kind] < CHECK_FACTOR * usual)
			checks.frames[kind] = 0;
		if (!adds_discarded || scheduler->state->measures_checks)
			frames -= checks.frames[kind];
	}
	for (enum turn_kind kind = TURN_LONG; kind < TURN_KIND_COUNT; kind++)
		checks.rounds[kind] = (size_t)(random_uniform(&scheduler->random) * frames / usual);
	return checks;
}

static bool is_any_parked(const struct scheduler *scheduler, const enum run_state *states)
{
	size_t count = scheduler->comparison->arm_count;
	if (pair_is_lost(states, count) || scheduler_must_stop(scheduler))
		return false;
	for (size_t arm = 0; arm < count; arm++) {
		if (states[arm] == RUN_PARKED)
			return true;
	}
	return false;
}

static double played_ns(const struct scheduler *scheduler, size_t arm)
{
	const struct executor *executor = &scheduler->executor;
	return executor->ops->last_turn(executor->self, arm).played_ns - scheduler->launched_ns[arm];
}

static uint64_t round_at_random(struct scheduler *scheduler, double frames)
{
	return (uint64_t)(frames + random_uniform(&scheduler->random));
}

/*
 * Turns are counted in frames, so arms that play for the same time drift apart. The last one would then
 * finish alone, with nothing to cancel the host's noise:
 *
 *     drifting      AAb AAb AAb AAb bbbb        kept abreast      AAb AAbb AAbb AAbbb
 *
 * Both parts of a turn grow alike, so that every frame of the play has the same chance of being measured.
 */
static struct turn_size catch_up(struct scheduler *scheduler, struct turn_size size, size_t arm,
                                 double lag_ns)
{
	double turn_ns = (double)size.frames * scheduler->warmup_stats.arms[arm].frame_ns;
	if (scheduler->state->by_frames || !(turn_ns > 0))
		return size;
	double factor = fmin(1 + lag_ns / (CATCH_UP_ROUNDS * turn_ns), MAX_CATCH_UP_FACTOR);
	uint64_t discarded = round_at_random(scheduler, (double)size.discarded * factor);
	uint64_t measured = round_at_random(scheduler, (double)(size.frames - size.discarded) * factor);
	return (struct turn_size){.frames = discarded + measured, .discarded = discarded};
}

/* Each arm always follows the same other one, so that all begin their turns equally cold. */
static bool take_round(struct scheduler *scheduler, enum turn_kind kind, double measured, double discarded,
                       enum run_state *states, struct error *error)
{
	const struct executor *executor = &scheduler->executor;
	double lead_ns = 0;
	for (size_t arm = 0; arm < scheduler->comparison->arm_count; arm++) {
		if (states[arm] == RUN_PARKED)
			lead_ns = fmax(lead_ns, played_ns(scheduler, arm));
	}
	for (size_t place = 0; place < scheduler->comparison->arm_count && is_any_parked(scheduler, states);
	     place++) {
		size_t arm = scheduler->order[place];
		struct turn_size size = turns_size(scheduler, arm, measured, discarded);
		if (states[arm] != RUN_PARKED)
			continue;
		if (kind == TURN_USUAL)
			size = catch_up(scheduler, size, arm, lead_ns - played_ns(scheduler, arm));
		quiet_host_await(&scheduler->quiet_host, executor, scheduler->deadline_ns);
		int64_t begin_ns = executor->ops->now_ns(executor->self);
		if (!executor->ops->advance(executor->self, arm, kind, size, scheduler->deadline_ns,
		                            &states[arm], error))
			return false;
		quiet_host_note_turn(&scheduler->quiet_host, executor, arm,
		                     executor->ops->now_ns(executor->self) - begin_ns);
	}
	return true;
}

/*
 * If it counts, it discards the same share as the usual turns, so that all of the play has the same weight.
 */
static bool take_check(struct scheduler *scheduler, enum turn_kind kind, double frames,
                       enum run_state *states, struct error *error)
{
	const struct comparison *comparison = scheduler->comparison;
	double measured = 0;
	if (scheduler->state->measures_checks)
		measured = frames * (double)comparison->turn_frames /
		           (double)(comparison->settling_frames + comparison->turn_frames);
	return take_round(scheduler, kind, measured, frames - measured, states, error);
}

bool turns_take(struct scheduler *scheduler, enum run_state *states, struct error *error)
{
	const struct comparison *comparison = scheduler->comparison;
	const struct executor *executor = &scheduler->executor;
	struct check_turns checks = plan_checks(scheduler);
	for (size_t arm = 0; arm < comparison->arm_count; arm++)
		scheduler->launched_ns[arm] = executor->ops->last_turn(executor->self, arm).played_ns;
	for (size_t round = 0; is_any_parked(scheduler, states); round++) {
		for (enum turn_kind kind = TURN_LONG; kind < TURN_KIND_COUNT; kind++) {
			bool is_due = checks.frames[kind] > 0 && checks.rounds[kind] == round;
			if (is_due && !take_check(scheduler, kind, checks.frames[kind], states, error))
				return false;
		}
		double measured = turns_draw_frames(scheduler);
		if (!take_round(scheduler, TURN_USUAL, measured, (double)comparison->settling_frames, states,
		                error))
			return false;
	}
	return true;
}
