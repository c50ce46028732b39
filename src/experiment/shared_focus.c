/*
 * Lockstep's own checks cannot see this, because the other arm's window is there throughout. It shows in two
 * ways:
 *
 *     it throttles in the background    alone  5 ms     pair 1   A 9 ms, B 5 ms     pair 2   A 5 ms, B 9 ms
 *     it opens its pause menu           alone  5 ms     pair 1   A 2 ms, B 2 ms     pair 2   A 2 ms, B 2 ms
 *
 * In the first, the change depends on which arm was launched last. The second needs the warm-up run, and a
 * scene that changes after that run's end looks the same. A false alarm only costs time.
 */
#include "experiment/shared_focus.h"

#include <math.h>

#include "base/memory.h"
#include "base/units.h"
#include "experiment/turn_checks.h"

/* Launches of one program differ by a few percent. */
#define OTHER_SPEED_FACTOR 1.3
/* The order of launch is looked at after every pair: it has to reach 6 standard errors after four, and 3 in
 * the long run. */
#define ORDER_ERRORS 3.0
#define EARLY_ERRORS 6.0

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

/* The log ratios of the pairs in which the arm was launched before the first arm, and after it. */
static void sum_by_order(const struct comparison *comparison, size_t index, struct running_sum sums[2])
{
	for (size_t pair = comparison->first_pair; pair <= comparison->last_pair; pair++) {
		const struct arm_run *first = arm_find_run(&comparison->arms[0], pair);
		const struct arm_run *run = arm_find_run(&comparison->arms[index], pair);
		if (!arm_run_is_valid(first) || !arm_run_is_valid(run))
			continue;
		double ratio = metrics_value(&run->metrics, METRIC_DEFAULT) /
		               metrics_value(&first->metrics, METRIC_DEFAULT);
		running_sum_add(&sums[run->order > first->order], log(ratio));
	}
}

static char *describe_order_effect(const struct comparison *comparison, size_t index)
{
	struct running_sum sums[2] = {0};
	sum_by_order(comparison, index, sums);
	double before = sums[0].sum / sums[0].count;
	double after = sums[1].sum / sums[1].count;
	/* What the background costs an arm. */
	double cost = fabs(before - after) / 2;
	double error = hypot(running_sum_error(&sums[0]), running_sum_error(&sums[1])) / 2;
	double errors = ORDER_ERRORS + EARLY_ERRORS / (sums[0].count + sums[1].count - 2);
	bool is_steady = cost > log1p(comparison->threshold) && cost > errors * error;
	if (!is_steady && !(cost > log(OTHER_SPEED_FACTOR)))
		return NULL;
	return string_format(
		"%s changed by %s when launched first and by %s when launched last, as a game does that "
		"minds losing the focus",
		comparison->arms[index].name, format_signed_percent(expm1(before)).text,
		format_signed_percent(expm1(after)).text);
}

char *shared_focus_find_obstacle(const struct scheduler *scheduler, size_t pair)
{
	const struct comparison *comparison = scheduler->comparison;
	for (size_t index = 1; index < comparison->arm_count; index++) {
		char *reason = scheduler->warmup_stats.arms[index].shares_focus
		                       ? describe_order_effect(comparison, index)
		                       : NULL;
		if (reason)
			return reason;
	}
	/* Both of the first two pairs have to show it. No verdict comes sooner. */
	if (pair != comparison->first_pair + 1)
		return NULL;
	AUTO_FREE char *in_first = describe_other_speed(scheduler, pair - 1);
	return in_first ? describe_other_speed(scheduler, pair) : NULL;
}
