#include "experiment/quiet_host.h"

#include "base/memory.h"

/* An arm's threads have to run in order to stop, and its display server may have a request left. */
#define GRACE_STEP_NS (100 * MICROSECOND_NS)
#define POLL_NS (2 * MILLISECOND_NS)
/* A load that lasts longer is taken to be steady. */
#define MAX_WAIT_NS (4 * SECOND_NS)

enum {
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

void quiet_host_await(struct quiet_host *host, const struct executor *executor, int64_t deadline_ns)
{
	if (!is_crowded(executor)) {
		host->quiet_turns++;
		if (host->quiet_turns >= QUIET_TURNS_TO_RETRY)
			host->has_given_up = false;
		return;
	}
	host->quiet_turns = 0;
	if (host->has_given_up)
		return;
	int64_t begin_ns = executor->ops->now_ns(executor->self);
	int64_t limit_ns = MIN(host->played_ns - host->waited_ns, MAX_WAIT_NS);
	host->has_given_up = !wait_until_quiet(executor, MIN(begin_ns + limit_ns, deadline_ns));
	host->waited_ns += executor->ops->now_ns(executor->self) - begin_ns;
}
