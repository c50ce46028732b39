#include "experiment/blocks.h"

#include <math.h>

#include "base/memory.h"
#include "experiment/turns.h"

/* A stretch lasts this long at most, and all of them take no more than this share of the play. */
#define STRETCH_NS (500 * MILLISECOND_NS)
#define STRETCHES_SHARE 0.25
/* A stretch has to be this many times as long as a usual block. */
#define STRETCH_FACTOR 2
/* Rounds beyond those that would fill the play, in case the frames are quicker than before. */
#define SPARE_ROUNDS_FACTOR 2
/* Of the time that the budget has left. The other arms may be slower than the first. */
#define SAFE_SHARE 0.6

enum {
	STRETCH_ROUNDS = 5,
	/* The table does not begin with the first measured frame, and its own end stops the run. */
	SPARE_FRAMES = 1000000
};

static void add_block(struct switching *switching, size_t arm, enum block_kind kind, struct turn_size size)
{
	uint32_t first = switching->block_count ? switching->blocks[switching->block_count - 1].end : 0;
	*ARRAY_APPEND(switching->blocks, switching->block_count) = (struct switch_block){
		.arm = (uint32_t)arm,
		.kind = kind,
		.first = first,
		.settled = first + (uint32_t)size.discarded,
		.end = first + (uint32_t)size.frames,
	};
}

static void add_round(struct scheduler *scheduler, struct switching *switching, enum block_kind kind,
                      double measured, double discarded)
{
	size_t order[COMPARISON_MAX_ARMS];
	random_order(&scheduler->random, order, switching->arm_count);
	for (size_t place = 0; place < switching->arm_count; place++)
		add_block(switching, order[place], kind,
		          turns_size(scheduler, order[place], measured, discarded));
}

static void describe_arms(const struct plan *plan, const struct comparison *comparison,
                          struct switching *switching)
{
	for (size_t arm = 0; arm < plan->arm_count; arm++) {
		const struct run_options *options = plan_options_of(plan, arm);
		*ARRAY_APPEND(switching->settings, switching->arm_count) = (struct switch_setting){
			.experiments = plan_experiments_of(plan, arm),
			.delay_ns = plan->arms[arm].delay_ns + comparison->cap.delay_ns,
			.knobs = &options->knobs,
			.setup_js = options->page.setup_js,
		};
	}
}

static double usual_frames(const struct comparison *comparison)
{
	return (double)(comparison->settling_frames + comparison->turn_frames);
}

double blocks_min_frames(const struct scheduler *scheduler)
{
	return usual_frames(scheduler->comparison) *
	       (double)(BLOCKS_MIN_ROUNDS * scheduler->comparison->arm_count + 1);
}

/* The measured frames for each arm, where the user or the plan has said how many; otherwise 0. */
static uint64_t stated_frames(const struct plan *plan)
{
	return plan->live_frames ? plan->live_frames : plan->options.length.frames;
}

/* A launch that the budget cuts off gives no pair at all. */
static double count_affordable_rounds(const struct scheduler *scheduler, double round_ns)
{
	const struct executor *executor = &scheduler->executor;
	double left_ns = (double)(scheduler->deadline_ns - executor->ops->now_ns(executor->self));
	return (left_ns - scheduler->warmup_stats.arms[0].launch_ns) * SAFE_SHARE / round_ns;
}

void blocks_plan(const struct plan *plan, struct scheduler *scheduler, struct switching *switching,
                 struct length *length)
{
	const struct comparison *comparison = scheduler->comparison;
	double arms = (double)plan->arm_count;
	double frame_ns = warmup_stats_slowest(&scheduler->warmup_stats)->frame_ns;
	double round_ns = usual_frames(comparison) * frame_ns * arms;
	double rounds = scheduler->play_ns / round_ns;
	if (stated_frames(plan))
		rounds = ceil((double)stated_frames(plan) / (double)comparison->turn_frames);
	double affordable = count_affordable_rounds(scheduler, round_ns);
	bool ends_by_time = !stated_frames(plan) && rounds > BLOCKS_MIN_ROUNDS && rounds <= affordable;
	if (!stated_frames(plan))
		rounds = fmin(rounds, affordable);
	rounds = fmax(rounds, BLOCKS_MIN_ROUNDS);

	double stretch =
		fmin(STRETCH_NS, STRETCHES_SHARE * rounds * round_ns / (STRETCH_ROUNDS * arms)) / frame_ns;
	size_t stretches = stretch >= STRETCH_FACTOR * usual_frames(comparison) ? STRETCH_ROUNDS : 0;
	size_t places[STRETCH_ROUNDS];
	for (size_t i = 0; i < stretches; i++)
		places[i] = (size_t)(((double)i + random_uniform(&scheduler->random)) / STRETCH_ROUNDS *
		                     rounds * (1 - STRETCHES_SHARE));

	/* The other arms may be far quicker than the first, which may be all that is known of them. */
	if (ends_by_time)
		rounds *= SPARE_ROUNDS_FACTOR * arms;
	size_t round_count = (size_t)fmin(rounds, floor((WIRE_MAX_BLOCKS - 1) / arms) - STRETCH_ROUNDS);
	describe_arms(plan, comparison, switching);
	add_block(switching, 0, BLOCK_LEAD_IN, turns_size(scheduler, 0, usual_frames(comparison), 0));
	for (size_t round = 0; round < round_count; round++) {
		for (size_t i = 0; i < stretches; i++) {
			if (places[i] == round)
				add_round(scheduler, switching, BLOCK_STRETCH, stretch * 2 / 3, stretch / 3);
		}
		add_round(scheduler, switching, BLOCK_USUAL, turns_draw_frames(scheduler),
		          (double)comparison->settling_frames);
	}

	*length = scheduler->length;
	length->lenient = length->counts_discarded = true;
	if (ends_by_time && length_is_limited(length))
		return;
	length->duration_ns = 0;
	length->frames = switching->blocks[switching->block_count - 1].end + SPARE_FRAMES;
}
