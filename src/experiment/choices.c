#include "experiment/choices.h"

#include <math.h>

#include "base/memory.h"

/*
 * Where nobody chose a length. The interval narrows with the number of pairs more than with their length, so
 * runs are short, but long enough that most of the time goes to measuring and not to launching.
 */
#define WARMUP_RUN_NS SECOND_NS
#define SHORTEST_RUN_NS (500 * MILLISECOND_NS)
#define LONGEST_RUN_NS (2 * SECOND_NS)
#define RUN_TO_LAUNCH_RATIO 2
/*
 * The measured part of a turn, and the part before it that is discarded. docs/benchmarks.md has the tuning.
 */
#define TURN_NS (16 * MILLISECOND_NS)
#define SETTLING_NS (4 * MILLISECOND_NS)
/* A run's random turns reach this share of their mean length on average, but for very bad luck. */
#define SURE_TURN_SHARE 0.8

enum {
	LEAST_RUN_FRAMES = 30,
	LEAST_TURN_FRAMES = 4,
	LEAST_SETTLING_FRAMES = 4, /* a driver may queue three frames, which then present without waiting */
	/* A browser has more stages to fill. */
	PAGE_SETTLING_FRAMES = 8,
	PAGE_TURN_FRAMES = 12,
};

struct lessons lessons_none(void)
{
	return (struct lessons){
		.least_warmup_frames = UINT64_MAX, .quickest_launch_ns = INFINITY, .fewest_frames = INFINITY};
}

void lessons_learn(struct lessons *lessons, const struct outcome *warmup, int64_t took_ns)
{
	const struct metrics *metrics = &warmup->run.metrics;
	double frames = metrics_value(metrics, "frames/count");
	double frame_ns = metrics_value(metrics, METRIC_DEFAULT);
	lessons->quickest_launch_ns = fmin(lessons->quickest_launch_ns, (double)took_ns - frames * frame_ns);
	lessons->least_warmup_frames = MIN(lessons->least_warmup_frames, warmup->warmup_frames);
	lessons->most_warmup_frames = MAX(lessons->most_warmup_frames, warmup->warmup_frames);
	lessons->longest_warmup_ns =
		fmax(lessons->longest_warmup_ns, metrics_value(metrics, "frames/warmup_ns"));
	if (frame_ns > lessons->slowest_frame_ns) {
		lessons->slowest_frame_ns = frame_ns;
		lessons->slowest_arms_warmup_frames = warmup->warmup_frames;
	}
	lessons->has_page = lessons->has_page || warmup->is_page;
	if (warmup->ended_by_itself) {
		lessons->self_ending_arms++;
		lessons->fewest_frames = fmin(lessons->fewest_frames, frames + (double)warmup->warmup_frames);
	}
}

static bool chooses_length(const struct plan *plan)
{
	const struct run_options *options = &plan->options;
	/* Benchmarks print their status and their score at the end. */
	bool awaits_last_words =
		options->output.required.count + options->output.scores.count > 0 || options->frames_from;
	bool is_of_whole_run =
		!metric_needs_frames(options->metric) && (string_starts_with(options->metric, "process/") ||
	                                                  string_starts_with(options->metric, "also/"));
	return !length_is_limited(&options->length) && !plan->until_exit && !awaits_last_words &&
	       !is_of_whole_run;
}

struct length choose_warmup_length(const struct plan *plan)
{
	struct length length = plan->options.length;
	if (chooses_length(plan)) {
		length.duration_ns = WARMUP_RUN_NS;
		length.least_frames = LEAST_RUN_FRAMES;
		length.lenient = true;
	}
	return length;
}

static uint64_t frames_in(double ns, double frame_ns, uint64_t least)
{
	return frame_ns > 0 ? (uint64_t)fmax(round(ns / frame_ns), (double)least) : least;
}

/*
 * The longest of any arm, unless a far slower arm would need seconds more than any arm did to get through it.
 */
static uint64_t shared_warmup_frames(const struct lessons *lessons)
{
	uint64_t affordable = frames_in(lessons->longest_warmup_ns + LONGEST_RUN_NS,
	                                lessons->slowest_frame_ns, lessons->slowest_arms_warmup_frames);
	return (uint64_t)fmin((double)MIN(lessons->most_warmup_frames, affordable),
	                      lessons->fewest_frames / 2);
}

struct length choose_length(const struct plan *plan, const struct lessons *lessons)
{
	struct length length = plan->options.length;
	bool is_whole = !length_is_limited(&length) && lessons->self_ending_arms == plan->arm_count;
	/* Of a whole program or a pinned scene, a slow part that only one arm has is work and no warm-up. */
	if (!length.has_warmup)
		length.warmup_frames = is_whole                   ? lessons->least_warmup_frames
		                       : plan->options.pin_hz > 0 ? MIN(lessons->least_warmup_frames,
		                                                        shared_warmup_frames(lessons))
		                                                  : shared_warmup_frames(lessons);
	length.has_warmup = true;
	length.lenient = chooses_length(plan);
	double run_ns = fmin(fmax(lessons->quickest_launch_ns * RUN_TO_LAUNCH_RATIO, SHORTEST_RUN_NS),
	                     LONGEST_RUN_NS);
	uint64_t least = MAX(LEAST_RUN_FRAMES,
	                     length.least_presents - MIN(length.least_presents, length.warmup_frames + 1));
	if (length.lenient && !is_whole)
		length.frames = (uint64_t)fmin((double)frames_in(run_ns, lessons->slowest_frame_ns, least),
		                               lessons->fewest_frames - (double)length.warmup_frames);
	/* In the same time, a faster arm would get further into a pinned scene. */
	if (plan->options.pin_hz > 0 && length.duration_ns && !length.frames &&
	    lessons->slowest_frame_ns > 0 && lessons->self_ending_arms == 0 &&
	    !string_equal(plan->options.metric, "frames/count")) {
		length.frames =
			frames_in((double)length.duration_ns, lessons->slowest_frame_ns, LEAST_RUN_FRAMES);
		length.duration_ns = 0;
	}
	return length;
}

/* How many can surely be measured of the program that ends soonest, however the turns fall. */
static double frames_in_lockstep(const struct lessons *lessons, const struct comparison *comparison)
{
	double turn = (double)comparison->turn_frames * SURE_TURN_SHARE;
	double frames = lessons->fewest_frames - (double)comparison->length.warmup_frames;
	return frames * turn / (turn + (double)comparison->settling_frames) - turn;
}

char *choose_turns(const struct plan *plan, const struct lessons *lessons, struct comparison *comparison)
{
	double frame_ns = lessons->slowest_frame_ns;
	comparison->settling_frames =
		plan->settling_frames
			? plan->settling_frames
			: frames_in(SETTLING_NS, frame_ns,
	                            lessons->has_page ? PAGE_SETTLING_FRAMES : LEAST_SETTLING_FRAMES);
	comparison->turn_frames =
		plan->turn_frames ? plan->turn_frames
				  : frames_in(TURN_NS, frame_ns,
	                                      lessons->has_page ? PAGE_TURN_FRAMES : LEAST_TURN_FRAMES);
	if (metric_traits(comparison->metric).is_rare)
		return string_format("%s is about rare frames, which lockstep may discard",
		                     comparison->metric);
	return frames_in_lockstep(lessons, comparison) < LEAST_RUN_FRAMES
	               ? string_format("a program ends after only %.0f frames", lessons->fewest_frames)
	               : NULL;
}

void shorten_for_turns(const struct plan *plan, const struct lessons *lessons, struct comparison *comparison)
{
	struct length *length = &comparison->length;
	if (chooses_length(plan) && length->frames)
		length->frames = (uint64_t)fmax(
			fmin((double)length->frames, frames_in_lockstep(lessons, comparison)), 1);
}
