#include "analyze/frames/queue_depth.h"

#include <math.h>

#include "base/memory.h"
#include "stats/summary.h"

/* The test is strict because it is repeated after every pair, and a false alarm gives up lockstep. */
#define STANDARD_ERRORS 4.5
enum {
	MIN_TURNS = 12,
	MIN_TURNS_FOR_DRAIN = 3
};

struct queue_depth queue_depth_of_run(const struct stream *stream, const struct turn *turns, size_t count)
{
	struct queue_depth queue_depth = {0};
	AUTO_FREE double *lengths = memory_zeroed(count * 3, sizeof(*lengths));
	double *drains = lengths + count;
	double *ramps = drains + count;
	double total_ns = 0;
	size_t used = 0;
	size_t index = 0;
	for (size_t turn = 0; turn < count; turn++) {
		double first_ns = 0;
		for (; index < stream->frame_count && stream->frames[index].number <= turns[turn].last_number;
		     index++) {
			double interval_ns = (double)stream->frames[index].interval_ns;
			/* The first turn is the warm-up. */
			if (turn == 0 || stream->frames[index].settling)
				continue;
			if (lengths[used] == 0)
				first_ns = interval_ns;
			lengths[used]++;
			ramps[used] = interval_ns - first_ns;
			total_ns += interval_ns;
		}
		drains[used] = (double)turns[turn].drain_ns;
		used += lengths[used] > 0;
	}
	if (used == 0 || total_ns <= 0)
		return queue_depth;
	double mean_length = summary_mean(lengths, used);
	double mean_drain_ns = summary_mean(drains, used);
	double frame_ns = total_ns / mean_length / (double)used;
	for (size_t i = 0; i < used; i++) {
		double length = lengths[i] - mean_length;
		double drain = (drains[i] - mean_drain_ns) / frame_ns;
		double ramp = ramps[i] / frame_ns;
		struct queue_depth of_turn = {
			.turns = 1,
			.length_squares = length * length,
			.length_drain_products = length * drain,
			.drain_squares = drain * drain,
			.ramps = lengths[i] > 1,
			.ramp = ramp,
			.ramp_squares = ramp * ramp,
		};
		queue_depth_add(&queue_depth, &of_turn);
	}
	queue_depth.runs = 1;
	/* One lost time slice cannot move the median. */
	queue_depth.drain = summary_select(drains, used, 500) / frame_ns * (double)used;
	return queue_depth;
}

void queue_depth_add(struct queue_depth *sum, const struct queue_depth *more)
{
	sum->turns += more->turns;
	sum->runs += more->runs;
	sum->drain += more->drain;
	sum->length_squares += more->length_squares;
	sum->length_drain_products += more->length_drain_products;
	sum->drain_squares += more->drain_squares;
	sum->ramps += more->ramps;
	sum->ramp += more->ramp;
	sum->ramp_squares += more->ramp_squares;
}

/* The queue never fills: each further frame leaves more to drain. */
static bool drain_grows(const struct queue_depth *b, double tolerance)
{
	double freedom = b->turns - b->runs - 1;
	if (freedom < MIN_TURNS || b->length_squares <= 0)
		return false;
	double slope = b->length_drain_products / b->length_squares;
	double variance =
		fmax(b->drain_squares - slope * b->length_drain_products, 0) / freedom / b->length_squares;
	return slope > fmax(tolerance, STANDARD_ERRORS * sqrt(variance));
}

/*
 * The queue fills among the measured frames, whose mean is then low by about half of the rise. Cold caches
 * make frame times fall, and so do not count.
 */
static bool frames_slow_down(const struct queue_depth *b, double tolerance)
{
	if (b->ramps < MIN_TURNS)
		return false;
	double mean = b->ramp / b->ramps;
	double variance = fmax(b->ramp_squares - mean * b->ramp, 0) / (b->ramps - 1) / b->ramps;
	return mean > fmax(2 * tolerance, STANDARD_ERRORS * sqrt(variance));
}

/*
 * Each line is one turn, with s for a settling frame, m for a measured one, and = for the drain.
 *
 *     |s|s|-m-|-m-|-m-|==       fine: the queue is full before measuring begins
 *     |s|s|m|m|m|==========     hidden: the drain is long, or grows with the turn's length
 *     |s|s|m|m|-m-|-m-|====     hidden: the frames slow down as the queue fills
 */
bool queue_depth_hides_work(const struct queue_depth *queue_depth, uint64_t settling_frames, double tolerance)
{
	/* The settling frames cannot have queued more than their number. */
	bool drain_is_long = queue_depth->turns >= MIN_TURNS_FOR_DRAIN &&
	                     queue_depth->drain / queue_depth->turns > (double)settling_frames + 1;
	return drain_is_long || drain_grows(queue_depth, tolerance) ||
	       frames_slow_down(queue_depth, tolerance);
}
