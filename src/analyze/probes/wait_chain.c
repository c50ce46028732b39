/*
 * Only root may see who wakes whom, so this goes by the times of the context switches:
 *
 *     game      ##........##........##........     wakes when no other thread has just run: the end
 *     render    ..###.......###.......###.....     wakes when the game thread has just run
 *
 * A render thread that spins never wakes. It is taken to wait for the main thread.
 */
#include "analyze/probes/wait_chain.h"

#include <math.h>

#include "base/memory.h"

/* On a busy host, this much of a wait may be for a core, after the wake-up. */
#define WAKE_LATENCY_SHARE 0.25
/* Of a thread's blocked time that has to end with the other's work. */
#define AWAITED_SHARE 0.7
/* A thread that is blocked for less of the time is busy. */
#define MIN_BLOCKED_SHARE 0.25
#define IN_STEP_TOLERANCE 0.1

enum {
	MAX_LINKS = 8
};

struct chain {
	const struct profile *profile;
	const struct measured *measured;
	const struct profiled_thread *threads[MAX_LINKS];
	size_t count;
};

/* The length of the wait that this change ends, or 0. */
static double wait_before(const struct chain *chain, const struct profiled_thread *thread, size_t change)
{
	const struct state_change *before = &thread->changes[change - 1];
	int64_t from_ns = MAX(before->time_ns, chain->measured->from_ns);
	int64_t to_ns = change < thread->change_count ? MIN(before[1].time_ns, chain->measured->to_ns)
	                                              : chain->measured->to_ns;
	return before->state == THREAD_BLOCKED ? (double)MAX(to_ns - from_ns, 0) : 0;
}

static double blocked_ns(const struct chain *chain, const struct profiled_thread *thread)
{
	double total_ns = 0;
	for (size_t i = 1; i <= thread->change_count; i++)
		total_ns += wait_before(chain, thread, i);
	return total_ns;
}

static bool is_busy(const struct chain *chain, const struct profiled_thread *thread)
{
	return blocked_ns(chain, thread) <
	       MIN_BLOCKED_SHARE * (double)(chain->measured->to_ns - chain->measured->from_ns);
}

/* A thread's exit is no context switch, so one that has ended seems to run on. */
static bool has_lasted(const struct chain *chain, const struct profiled_thread *thread)
{
	int64_t middle_ns = (chain->measured->from_ns + chain->measured->to_ns) / 2;
	return thread->reading_count > 0 && thread->readings[thread->reading_count - 1].time_ns > middle_ns;
}

/* The waiter's blocked time that ended while the other was at work, or just after. */
static double awaited_ns(const struct chain *chain, const struct profiled_thread *waiter,
                         const struct profiled_thread *other)
{
	double total_ns = 0;
	size_t next = 0;
	for (size_t i = 1; i < waiter->change_count; i++) {
		int64_t woken_ns = waiter->changes[i].time_ns;
		while (next < other->change_count && other->changes[next].time_ns <= woken_ns)
			next++;
		if (next == 0)
			continue;
		const struct state_change *last = &other->changes[next - 1];
		double wait_ns = wait_before(chain, waiter, i);
		if (last->state != THREAD_BLOCKED ||
		    (double)(woken_ns - last->time_ns) < WAKE_LATENCY_SHARE * wait_ns)
			total_ns += wait_ns;
	}
	return total_ns;
}

/* Whether it is busy, or has one long wait in every frame. A thread that only handles events or timers does
 * neither. */
static bool keeps_step(const struct chain *chain, const struct profiled_thread *thread)
{
	double usual_ns = blocked_ns(chain, thread) / chain->measured->frames;
	double long_waits = 0;
	if (!has_lasted(chain, thread))
		return false;
	if (is_busy(chain, thread))
		return thread->change_count > 0;
	for (size_t i = 1; i < thread->change_count; i++)
		long_waits += wait_before(chain, thread, i) > usual_ns / 2;
	return fabs(long_waits / chain->measured->frames - 1) <= IN_STEP_TOLERANCE;
}

static bool is_in_chain(const struct chain *chain, const struct profiled_thread *thread)
{
	for (size_t i = 0; i < chain->count; i++) {
		if (chain->threads[i] == thread)
			return true;
	}
	return false;
}

static const struct profiled_thread *find_awaited(const struct chain *chain,
                                                  const struct profiled_thread *waiter)
{
	const struct profiled_thread *best = NULL;
	double best_ns = AWAITED_SHARE * blocked_ns(chain, waiter);
	for (size_t i = 0; i < chain->profile->thread_count; i++) {
		const struct profiled_thread *other = &chain->profile->threads[i];
		if (is_in_chain(chain, other) || !keeps_step(chain, other))
			continue;
		double ns = awaited_ns(chain, waiter, other);
		if (ns > best_ns) {
			best = other;
			best_ns = ns;
		}
	}
	return best;
}

static const struct profiled_thread *find_spun_for(const struct chain *chain,
                                                   const struct profiled_thread *presenter)
{
	const struct profiled_thread *main_thread = profile_find_thread(chain->profile, presenter->pid);
	if (!main_thread || main_thread == presenter)
		return NULL;
	return keeps_step(chain, main_thread) ? main_thread : NULL;
}

const struct profiled_thread *wait_chain_find_upstream(const struct profile *profile,
                                                       const struct measured *measured)
{
	struct chain chain = {.profile = profile, .measured = measured};
	const struct profiled_thread *thread = profile_find_thread(profile, measured->presenter);
	if (!thread || !(measured->frames > 0))
		return NULL;
	if (is_busy(&chain, thread))
		return find_spun_for(&chain, thread);
	while (thread && chain.count < MAX_LINKS) {
		chain.threads[chain.count++] = thread;
		thread = is_busy(&chain, thread) ? NULL : find_awaited(&chain, thread);
	}
	return chain.count > 1 ? chain.threads[chain.count - 1] : NULL;
}
