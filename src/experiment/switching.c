#include "experiment/switching.h"

#include <math.h>

#include "analyze/frames/cap.h"
#include "analyze/frames/frame_metrics.h"
#include "base/memory.h"
#include "experiment/blocks.h"
#include "experiment/turn_checks.h"
#include "stats/summary.h"

/* A lasting step in the first arm's frame time is this large, and this many times its usual one between
 * blocks. */
#define MIN_LASTING_STEP 0.1
#define LASTING_STEP_FACTOR 6
/* It is also at least this share of the largest change between the arms. */
#define LASTING_CHANGE_SHARE 0.5

/* Switching shows only part of the difference between the clocks that the arms would get alone. */
#define SAME_GPU_CLOCK 0.02

enum {
	PAIRS_IN_LAUNCH = 10,
	BLOCKS_AFTER_STEP = 3,
	SILENT_LAUNCHES = 2
};

/* What a launch played, in whole rounds. */
struct played {
	const struct switching *switching;
	const struct outcome *outcome;
	size_t block_count; /* with the lead-in */
	size_t usual_rounds;
	size_t pairs;
	int64_t delay_ns; /* of every arm, to fill a cap */
};

static size_t index_at(const struct played *played, uint32_t offset)
{
	return stream_index_of(&played->outcome->switched, played->outcome->switched_from + 1 + offset);
}

static struct frame_sum sum_between(const struct played *played, uint32_t first, uint32_t end)
{
	struct frame_sum sum = {0};
	for (size_t i = index_at(played, first), stop = index_at(played, end); i < stop; i++) {
		int64_t ns = played->outcome->switched.frames[i].interval_ns - played->delay_ns;
		frame_sum_add(&sum, (struct frame_sum){.frames = 1, .ns = (double)ns});
	}
	return sum;
}

static void count_rounds(struct played *played)
{
	const struct switching *switching = played->switching;
	const struct stream *frames = &played->outcome->switched;
	if (frames->frame_count == 0)
		return;
	uint64_t shown = frames->frames[frames->frame_count - 1].number - played->outcome->switched_from;
	for (size_t end = 1 + switching->arm_count; end <= switching->block_count;
	     end += switching->arm_count) {
		if (switching->blocks[end - 1].end > shown)
			break;
		played->block_count = end;
		played->usual_rounds += switching->blocks[end - 1].kind == BLOCK_USUAL;
	}
}

static double frame_ns_of(const struct played *played, size_t arm)
{
	struct frame_sum sum = {0};
	for (size_t i = 1; i < played->block_count; i++) {
		const struct switch_block *block = &played->switching->blocks[i];
		if (block->arm == arm && block->kind == BLOCK_USUAL)
			frame_sum_add(&sum, sum_between(played, block->settled, block->end));
	}
	return sum.ns / sum.frames;
}

/* As a log ratio, without its sign. */
static double largest_change(const struct played *played)
{
	double largest = 0;
	for (size_t arm = 1; arm < played->switching->arm_count; arm++)
		largest = fmax(largest, fabs(log(frame_ns_of(played, arm) / frame_ns_of(played, 0))));
	return largest;
}

/*
 * A setting that cannot be undone makes all later blocks alike, and so looks like no change. Only the first
 * arm's frames from before the first switch show it:
 *
 *     it can be undone      A  B  A  B  A         it cannot      A  B  A  B  A
 *                           _  ^  _  ^  _                        _  ^  ^  ^  ^
 *
 * The host or the scene may change at that very moment. A false alarm only costs time, and none is raised for
 * a step that is small beside the changes which the switches go on making.
 */
static bool has_lasting_step(const struct played *played)
{
	AUTO_FREE double *levels = memory_zeroed(played->block_count, sizeof(*levels));
	AUTO_FREE double *steps = memory_zeroed(played->block_count, sizeof(*steps));
	size_t count = 0;
	/* The first round may have played the first arm before any other. */
	for (size_t i = 0; i < played->block_count; i += i == 0 ? 1 + played->switching->arm_count : 1) {
		const struct switch_block *block = &played->switching->blocks[i];
		struct frame_sum sum = block->arm == 0 ? sum_between(played, block->settled, block->end)
		                                       : (struct frame_sum){0};
		if (sum.ns > 0)
			levels[count++] = log(sum.ns / sum.frames);
	}
	if (count <= BLOCKS_AFTER_STEP)
		return false;
	for (size_t i = 2; i < count; i++)
		steps[i - 2] = fabs(levels[i] - levels[i - 1]);
	double usual_step = summary_select(steps, count - 2, 500);
	double step = fabs(summary_select(levels + 1, BLOCKS_AFTER_STEP, 500) - levels[0]);
	return step > fmax(fmax(MIN_LASTING_STEP, LASTING_STEP_FACTOR * usual_step),
	                   LASTING_CHANGE_SHARE * largest_change(played));
}

/*
 * Copies out an arm's frames of one pair; with `pairs` of 1, of all. The late half of each block is held
 * against the early half, and the stretches against the usual blocks: an effect that lingers makes them
 * differ.
 */
static void gather(const struct played *played, size_t arm, size_t pair, size_t pairs, struct stream *part,
                   struct turn_sums *sums)
{
	size_t seen[BLOCK_LEAD_IN] = {0};
	for (size_t i = 1; i < played->block_count; i++) {
		const struct switch_block *block = &played->switching->blocks[i];
		if (block->arm != arm || seen[block->kind]++ % pairs != pair)
			continue;
		struct frame_sum all = sum_between(played, block->settled, block->end);
		if (block->kind == BLOCK_STRETCH) {
			/* The usual block of the next round shows about the same part of the scene. */
			const struct switch_block *next = block + 1;
			while (next < played->switching->blocks + played->block_count &&
			       (next->arm != arm || next->kind != BLOCK_USUAL))
				next++;
			if (next == played->switching->blocks + played->block_count)
				continue;
			frame_sum_add(&sums->settled[TURN_STRETCH], all);
			frame_sum_add(&sums->beside[TURN_STRETCH],
			              sum_between(played, next->settled, next->end));
			continue;
		}
		frame_sum_add(&sums->settled[TURN_USUAL], all);
		frame_sum_add(&sums->beside[TURN_LONG], all);
		frame_sum_add(&sums->settled[TURN_LONG],
		              sum_between(played, (block->settled + block->end) / 2, block->end));
		for (size_t f = index_at(played, block->settled), end = index_at(played, block->end); f < end;
		     f++) {
			struct frame *frame = stream_append_frame(part);
			*frame = played->outcome->switched.frames[f];
			frame->settling = false;
			part->total_ns += frame->interval_ns;
		}
	}
}

/* Only the first arm was asked about a cap before the launch. */
static const struct arm *find_capped_arm(const struct played *played, const struct comparison *comparison)
{
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		struct stream part = {0};
		gather(played, arm, 0, 1, &part, &(struct turn_sums){0});
		AUTO_VALUES struct values intervals_ns = frame_intervals(
			&part, &(struct frame_span){.end = part.frame_count, .count = part.frame_count});
		stream_free_frames(&part);
		if (intervals_ns.count >= CAP_MIN_FRAMES &&
		    cap_is_plausible(intervals_ns.items, intervals_ns.count) &&
		    cap_is_usual(summary_select(intervals_ns.items, intervals_ns.count, 500)))
			return &comparison->arms[arm];
	}
	return NULL;
}

/* A GPU sets its clock by the load of the last second or so, which is that of all arms. */
static char *describe_other_clock(const struct played *played, const struct arm *first)
{
	const struct arm_run *warmup = arm_find_run(first, 0);
	double alone_hz = warmup ? metrics_value(&warmup->metrics, METRIC_GPU_CLOCK_MEDIAN_HZ) : NAN;
	double shared_hz = metrics_value(&played->outcome->run.metrics, METRIC_GPU_CLOCK_MEDIAN_HZ);
	if (!(fabs(shared_hz / alone_hz - 1) > SAME_GPU_CLOCK))
		return NULL;
	return string_format("the arms shared one GPU clock of %.0f MHz, and alone %s ran at %.0f MHz",
	                     shared_hz / 1e6, first->name, alone_hz / 1e6);
}

static char *find_obstacle(const struct plan *plan, const struct scheduler *scheduler,
                           const struct played *played)
{
	const struct arm_run *run = &played->outcome->run;
	if (played->outcome->switch_obstacle)
		return string_copy(played->outcome->switch_obstacle);
	if (run->abandoned)
		return NULL;
	if (!arm_run_is_valid(run))
		return string_format("the program failed while it was switched (%s)",
		                     findings_worst(&run->findings)->code);
	if (played->usual_rounds < DESIGN_MIN_PAIRS)
		return string_copy("the program ends before each arm has had its blocks");
	if (has_lasting_step(played))
		return string_format("%s was never as before once the others had run", plan->arms[0].name);
	char *other_clock = describe_other_clock(played, &scheduler->comparison->arms[0]);
	if (other_clock)
		return other_clock;
	const struct arm *capped = plan->looks_past_caps && !scheduler->has_tested_caps
	                                   ? find_capped_arm(played, scheduler->comparison)
	                                   : NULL;
	return capped ? string_format("%s may sit on a frame cap", capped->name) : NULL;
}

static void measure_part(const struct played *played, const struct stream *part, struct metrics *into)
{
	frame_metrics_of_part(part, "", into);
	metrics_set(into, METRIC_SPAN, metrics_value(&played->outcome->run.metrics, METRIC_SPAN));
	if (played->delay_ns > 0)
		metrics_set(into, METRIC_BUSY,
		            metrics_value(into, METRIC_DEFAULT) - (double)played->delay_ns);
}

static void append_pair(struct scheduler *scheduler, const struct played *played, size_t pair)
{
	struct comparison *comparison = scheduler->comparison;
	const struct arm_run *whole = &played->outcome->run;
	struct turn_sums sums[COMPARISON_MAX_ARMS] = {0};
	for (size_t index = 0; index < comparison->arm_count; index++) {
		struct arm *arm = &comparison->arms[index];
		struct arm_run *run = ARRAY_APPEND(arm->runs, arm->run_count);
		struct stream part = {0};
		*run = (struct arm_run){.pair = comparison->last_pair + 1 + pair,
		                        .order = 1,
		                        .folder = string_copy(whole->folder)};
		gather(played, index, pair, played->pairs, &part, &sums[index]);
		measure_part(played, &part, &run->metrics);
		stream_free_frames(&part);
		findings_add_all(&run->findings, &whole->findings);
		/* The launch's frames are the first arm's. */
		if (index > 0) {
			findings_remove(&run->findings, FINDING_FRAME_CAP);
			findings_remove(&run->findings, FINDING_DECAY);
			turn_checks_add(&arm->checks, &sums[0], &sums[index]);
		}
	}
}

static void learn_frame_times(struct scheduler *scheduler, const struct played *played)
{
	for (size_t arm = 0; arm < scheduler->comparison->arm_count; arm++) {
		double frame_ns = frame_ns_of(played, arm) + (double)played->delay_ns;
		if (frame_ns > 0)
			scheduler->warmup_stats.arms[arm].frame_ns = frame_ns;
	}
}

bool switching_launch(const struct plan *plan, struct scheduler *scheduler, size_t max_pairs,
                      struct switched_launch *launched, struct error *error)
{
	struct comparison *comparison = scheduler->comparison;
	struct switching switching = {0};
	struct length length;
	struct outcome outcome;
	blocks_plan(plan, scheduler, &switching, &length);
	struct launch launch = schedule_launch(scheduler, 0, length);
	launch.pair = comparison->last_pair + 1;
	launch.switching = &switching;
	bool ok = schedule_run(scheduler, &launch, &outcome, error);
	schedule_apply_strictness(scheduler, &outcome.run);

	struct played played = {
		.switching = &switching, .outcome = &outcome, .delay_ns = comparison->cap.delay_ns};
	count_rounds(&played);
	*launched = (struct switched_launch){.obstacle = ok ? find_obstacle(plan, scheduler, &played) : NULL};
	if (!launched->obstacle && arm_run_is_valid(&outcome.run)) {
		played.pairs = launched->pairs = MIN(MIN(played.usual_rounds, PAIRS_IN_LAUNCH), max_pairs);
		for (size_t pair = 0; pair < played.pairs; pair++)
			append_pair(scheduler, &played, pair);
		learn_frame_times(scheduler, &played);
		for (size_t arm = 1; arm < comparison->arm_count; arm++)
			arm_describe_like(&comparison->arms[arm], &comparison->arms[0]);
	}
	arm_run_finish(&outcome.run);
	outcome_finish(&outcome);
	switching_finish(&switching);
	return ok;
}

/*
 * framelab can undo its own experiments. A knob, though, may be read only while the program loads, or stay at
 * the first value that it gets. Either looks like a knob without effect.
 */
const char *switching_doubt_silence(const struct plan *plan, const struct comparison *comparison,
                                    size_t launches)
{
	size_t same = 0;
	if (!plan->knobs)
		return NULL;
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		enum verdict verdict = comparison->effects[arm - 1].verdict;
		if (verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER)
			return NULL;
		same += verdict == VERDICT_SAME;
	}
	if (same == 0 && launches < SILENT_LAUNCHES)
		return NULL;
	return "no switch showed an effect, which a setting that acts only at the start would not either";
}
