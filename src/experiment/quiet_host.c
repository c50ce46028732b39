#include "experiment/quiet_host.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* An arm's threads have to run in order to stop, and its display server may have a request left. */
#define GRACE_STEP_NS (100 * MICROSECOND_NS)
#define POLL_NS (2 * MILLISECOND_NS)
/* A load that lasts longer is taken to be steady. */
#define MAX_WAIT_NS (4 * SECOND_NS)

enum {
	/* All waits together take at most this many times as long as the turns. */
	MAX_WAIT_FACTOR = 2,
	GRACE_STEPS = 8,
	/* A process that works in spurts is not done the moment that it is first seen asleep. */
	QUIET_POLLS = 4,
	QUIET_TURNS_TO_RETRY = 10
};

static bool is_crowded(const struct executor *executor)
{
	for (int step = 0; step < GRACE_STEPS; step++) {
		if (!executor->ops->is_host_crowded(executor->self))
			return false;
		executor->ops->sleep(executor->self, GRACE_STEP_NS);
	}
	return true;
}

/* Returns whether the host became quiet by then. */
static bool wait_until_quiet(const struct executor *executor, int64_t end_ns)
{
	int quiet_polls = 0;
	while (quiet_polls < QUIET_POLLS) {
		if (executor->ops->now_ns(executor->self) >= end_ns ||
		    executor->ops->interrupted(executor->self))
			return false;
		executor->ops->sleep(executor->self, POLL_NS);
		quiet_polls = executor->ops->is_host_crowded(executor->self) ? 0 : quiet_polls + 1;
	}
	return true;
}

void quiet_host_begin_pair(struct quiet_host *host, const struct executor *executor)
{
	memset(host->arms, 0, sizeof(host->arms));
	host->is_quiet = !is_crowded(executor);
}

void quiet_host_await(struct quiet_host *host, const struct executor *executor, int64_t deadline_ns)
{
	if (host->is_quiet || host->has_given_up)
		return;
	int64_t begin_ns = executor->ops->now_ns(executor->self);
	int64_t limit_ns = MIN(MAX_WAIT_FACTOR * host->played_ns - host->waited_ns, MAX_WAIT_NS);
	host->is_quiet = wait_until_quiet(executor, MIN(begin_ns + limit_ns, deadline_ns));
	host->has_given_up = !host->is_quiet;
	host->waited_ns += executor->ops->now_ns(executor->self) - begin_ns;
}

/*
 * The host is charged only with what both measures allow: the time that the host is seen to have taken, and
 * the time beyond that of the last quiet turn. A wait may have fallen among the discarded frames, and a long
 * turn may hold a hitch.
 */
static double find_lost_ns(const struct quiet_arm *arm, struct turn_cost turn, bool is_crowded_now)
{
	if (arm->queued.frames == 0)
		return 0;
	double taken_ns = turn.stolen_share * turn.measured.ns;
	double usual_wait_ns = arm->queued.ns / arm->queued.frames * turn.measured.frames;
	if (is_crowded_now)
		taken_ns += fmax(turn.queued_ns - usual_wait_ns, 0);
	double extra_ns = turn.measured.ns - arm->frame_ns * turn.measured.frames;
	return fmax(fmin(taken_ns, extra_ns), 0);
}

void quiet_host_note_turn(struct quiet_host *host, const struct executor *executor, size_t arm,
                          int64_t took_ns)
{
	struct quiet_arm *own = &host->arms[arm];
	struct turn_cost turn = executor->ops->last_turn(executor->self, arm);
	bool began_quiet = host->is_quiet;
	host->played_ns += took_ns;
	host->is_quiet = !is_crowded(executor);
	host->quiet_turns = host->is_quiet ? host->quiet_turns + 1 : 0;
	if (host->quiet_turns >= QUIET_TURNS_TO_RETRY)
		host->has_given_up = false;
	if (!began_quiet || turn.measured.frames == 0)
		return;
	if (!host->is_quiet || turn.stolen_share > 0) {
		own->lost_ns += find_lost_ns(own, turn, !host->is_quiet);
		return;
	}
	frame_sum_add(&own->queued, (struct frame_sum){.frames = turn.measured.frames, .ns = turn.queued_ns});
	own->frame_ns = turn.measured.ns / turn.measured.frames;
}

void quiet_host_deduct(const struct quiet_host *host, size_t arm, int64_t delay_ns, struct metrics *metrics)
{
	double each_ns = host->arms[arm].lost_ns / metrics_value(metrics, METRIC_FRAMES_COUNT);
	double frame_ns = metrics_value(metrics, METRIC_DEFAULT) - each_ns;
	if (!(each_ns > 0 && frame_ns > 0))
		return;
	metrics_set(metrics, METRIC_DEFAULT, frame_ns);
	metrics_set(metrics, METRIC_FRAMES_FPS, 1e9 / frame_ns);
	metrics_set(metrics, METRIC_HOST_DEDUCTED_NS, host->arms[arm].lost_ns);
	/* The busy time then follows from the frame time. */
	if (delay_ns > 0 && isfinite(metrics_value(metrics, METRIC_BUSY)))
		metrics_set(metrics, METRIC_BUSY, metrics_value(metrics, METRIC_BUSY) - each_ns);
}
