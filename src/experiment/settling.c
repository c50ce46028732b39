#include "experiment/settling.h"

#include <math.h>

/* Cold frames may raise an arm's mean by this share. If all arms' rise alike, a change shrinks by as much. */
#define MAX_COLD_SHARE 0.03
/* A frame that is quicker than the later ones by more than this has found the GPU's queue not yet full. */
#define MAX_QUICK_SHARE 0.03

enum {
	MIN_TURNS = 12,
	/* A turn's first frame has the park in it. */
	MIN_SETTLING_FRAMES = 1
};

void turn_profile_add(struct turn_profile *profile, const struct turn_sums *sums)
{
	for (size_t place = 0; place < PROFILED_FRAMES; place++)
		frame_sum_add(&profile->by_place[place], sums->by_place[place]);
}

static double mean_ns(const struct turn_profile *profile, size_t first, size_t end)
{
	struct frame_sum sum = {0};
	for (size_t place = first; place < end; place++)
		frame_sum_add(&sum, profile->by_place[place]);
	return sum.ns / sum.frames;
}

/* The share by which measuring from `place` on, and not from `settled` on, raises the arm's mean. */
static double rise_from(const struct turn_profile *profile, size_t place, size_t settled)
{
	return mean_ns(profile, place, PROFILED_FRAMES) / mean_ns(profile, settled, PROFILED_FRAMES) - 1;
}

/*
 * Each line is one turn's frame times, as averages over all turns, with the measured frames in brackets.
 *
 *     1.3  [1.04  1.01  1.0  1.0  1.0]      cold caches, which soon matter little
 *     0.2   0.2   0.6  [1.0  1.0  1.0]      a queue fills
 *     1.3   1.2   1.1  [1.0  1.0  1.0]      one arm warms up slowly, which would pass for a change
 */
static bool may_measure_from(const struct turn_profile *profiles, const struct queue_depth *queue_depths,
                             size_t arm_count, size_t place, size_t settled, double tolerance)
{
	for (size_t arm = 0; arm < arm_count; arm++) {
		const struct turn_profile *profile = &profiles[arm];
		const struct queue_depth *queue = &queue_depths[arm];
		double rise = rise_from(profile, place, settled);
		double level =
			mean_ns(profile, place, place + 1) / mean_ns(profile, settled, PROFILED_FRAMES);
		bool is_warm = rise <= MAX_COLD_SHARE;
		bool is_full = level >= 1 - MAX_QUICK_SHARE && queue->drain <= queue->turns * (double)place;
		bool is_like_first = fabs(rise - rise_from(&profiles[0], place, settled)) <= tolerance;
		if (profile->by_place[place].frames < MIN_TURNS || !is_warm || !is_full || !is_like_first)
			return false;
	}
	return true;
}

uint64_t settling_frames_needed(const struct turn_profile *profiles, const struct queue_depth *queue_depths,
                                size_t arm_count, struct turn_size first, double tolerance)
{
	uint64_t needed = first.discarded;
	/* More are discarded only where frames are so short that this costs a fifth of the time at most. */
	if (first.discarded >= PROFILED_FRAMES)
		return needed;
	while (needed > MIN_SETTLING_FRAMES &&
	       may_measure_from(profiles, queue_depths, arm_count, needed - 1, first.discarded, tolerance))
		needed--;
	return needed;
}
