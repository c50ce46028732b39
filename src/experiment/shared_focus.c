/*
 * Lockstep's own checks cannot see this, because the other arm's window is there throughout. The warm-up run
 * was alone, so it is held against the pairs:
 *
 *     it throttles in the background    alone  5 ms     pair 1   A 30 ms, B  5 ms     pair 2   A 5 ms, B 30
 * ms it opens its pause menu           alone  5 ms     pair 1   A  2 ms, B  2 ms     pair 2   A 2 ms, B  2 ms
 *
 * A scene that changes after the warm-up run's end looks the same. That false alarm only costs time.
 */
#include "experiment/shared_focus.h"

#include <math.h>

#include "base/memory.h"
#include "base/units.h"

/* Launches of one program differ by a few percent. */
#define OTHER_SPEED_FACTOR 1.3

static double frame_ns_of(const struct arm_run *run)
{
	if (!arm_run_is_valid(run) || findings_find(&run->findings, FINDING_HOST_BUSY))
		return NAN;
	return metrics_value(&run->metrics, METRIC_DEFAULT);
}

static char *describe_other_speed(const struct scheduler *scheduler, size_t pair)
{
	const struct comparison *comparison = scheduler->comparison;
	bool has_lifted_cap = comparison->cap.disable_vsync || comparison->cap.delay_ns > 0;
	for (size_t index = 0; index < comparison->arm_count; index++) {
		const struct arm *arm = &comparison->arms[index];
		double alone_ns = frame_ns_of(arm_find_run(arm, 0));
		double ns = frame_ns_of(arm_find_run(arm, pair)) - (double)comparison->cap.delay_ns;
		bool is_slower = ns > alone_ns * OTHER_SPEED_FACTOR;
		bool is_faster = ns < alone_ns / OTHER_SPEED_FACTOR && !has_lifted_cap;
		if (scheduler->warmup_stats.arms[index].shares_focus && (is_slower || is_faster))
			return string_format(
				"%s took %s a frame beside another arm and %s alone, as a game does that "
				"minds losing the focus",
				arm->name, format_duration(ns).text, format_duration(alone_ns).text);
	}
	return NULL;
}

char *shared_focus_find_obstacle(const struct scheduler *scheduler, size_t pair)
{
	/* Both of the first two pairs have to show it. No verdict comes sooner. */
	if (pair != scheduler->comparison->first_pair + 1)
		return NULL;
	AUTO_FREE char *in_first = describe_other_speed(scheduler, pair - 1);
	return in_first ? describe_other_speed(scheduler, pair) : NULL;
}
