/* The rules of `diagnose`, on evidence that a software renderer cannot give. */
#include <math.h>
#include <string.h>

#include "analyze/probes/bound.h"
#include "base/memory.h"
#include "unit.h"

/* Times in a frame of 10: after each experiment, and then the parts of the last one. */
struct story {
	double no_fragments, one_triangle, no_draws;
	double in_calls, in_waits, waits, blocked, on_locks, worker;
	double gpu_load;
	bool takes_delay_up;
	double worker_if_delayed;
	double noise; /* half the width of each experiment's interval */
};

static void describe(const struct story *story, double frame, struct probed_run *run)
{
	metrics_set(&run->metrics, METRIC_DEFAULT, frame * 1e6);
	metrics_set(&run->metrics, "calls/presenting_per_frame_ns",
	            (story->in_calls + story->in_waits) * 1e6);
	metrics_set(&run->metrics, "calls/presenting_wait_per_frame_ns", story->in_waits * 1e6);
	metrics_set(&run->metrics, "calls/waits_per_frame", story->waits);
	metrics_set(&run->metrics, "sched/blocked_per_frame_ns", story->blocked * 1e6);
	metrics_set(&run->metrics, "lock/presenting_wait_per_frame_ns", story->on_locks * 1e6);
	rankings_add(&run->rankings, RANKING_THREADS, "worker", (double[]){story->worker * 1e6, 0, 0, 2},
	             NULL);
}

static void assert_unneeded_runs_change_nothing(const struct bound_evidence *all,
                                                const struct diagnosis *judged)
{
	struct bound_evidence fewer = *all;
	struct diagnosis diagnosis = diagnosis_empty();
	diagnosis.frame_ns = judged->frame_ns;
	diagnosis.delay_ns = judged->delay_ns;
	memcpy(diagnosis.trials, judged->trials, sizeof(diagnosis.trials));
	fewer.one_triangle = fewer.delayed = (struct probed_run){0};
	if (bound_find_needs(&fewer, &diagnosis).one_triangle)
		fewer.one_triangle = all->one_triangle;
	else
		assert_true(judged->bound == BOUND_FRAGMENT || judged->bound == BOUND_GEOMETRY ||
		            judged->bound == BOUND_MIXED);
	if (bound_find_needs(&fewer, &diagnosis).delayed)
		fewer.delayed = all->delayed;
	bound_judge(&fewer, &diagnosis);
	assert_string_equal(diagnosis.summary, judged->summary);
	diagnosis_finish(&diagnosis);
}

static void assert_bound(struct story story, enum bound bound, double gain)
{
	struct diagnosis diagnosis = diagnosis_empty();
	struct bound_evidence evidence = {.gpu_load = story.gpu_load};
	struct probed_run *runs[] = {&evidence.untouched, &evidence.one_triangle, &evidence.no_draws};
	double frames[] = {10, story.no_fragments, story.one_triangle, story.no_draws,
	                   story.no_draws + (story.takes_delay_up ? 0 : 2.5)};
	diagnosis.frame_ns = 1e7;
	diagnosis.delay_ns = 2.5e6;
	for (size_t i = 1; story.no_draws > 0 && i < ARRAY_LENGTH(frames); i++)
		diagnosis.trials[i] = (struct trial_result){.mean_ns = frames[i] * 1e6,
		                                            .change = frames[i] / 10 - 1,
		                                            .low = frames[i] / 10 - 1 - story.noise,
		                                            .high = frames[i] / 10 - 1 + story.noise};
	for (size_t i = 0; i < ARRAY_LENGTH(runs); i++)
		describe(&story, frames[i ? i + 1 : 0], runs[i]);
	struct story delayed = story;
	delayed.worker = story.worker_if_delayed;
	describe(&delayed, frames[4], &evidence.delayed);
	bound_judge(&evidence, &diagnosis);
	assert_string_equal(bound_names[diagnosis.bound], bound_names[bound]);
	assert_true(isnan(gain) ? isnan(diagnosis.most_gain) : fabs(diagnosis.most_gain - gain) < 0.01);
	assert_unneeded_runs_change_nothing(&evidence, &diagnosis);
	for (size_t i = 0; i < ARRAY_LENGTH(runs); i++) {
		metrics_finish(&runs[i]->metrics);
		rankings_finish(&runs[i]->rankings);
	}
	metrics_finish(&evidence.delayed.metrics);
	rankings_finish(&evidence.delayed.rankings);
	diagnosis_finish(&diagnosis);
}

static void each_part_can_be_the_bound(void **state)
{
	assert_bound((struct story){3, 3, 3, .gpu_load = 1}, BOUND_FRAGMENT, 0.7);
	assert_bound((struct story){3, 3, 3, .gpu_load = 1, .noise = 0.8}, BOUND_FRAGMENT, NAN);
	assert_bound((struct story){9.5, 3, 3, .gpu_load = 1}, BOUND_GEOMETRY, 0.65);
	assert_bound((struct story){10, 10, 4, .in_calls = 2}, BOUND_DRIVER, 0.8);
	assert_bound((struct story){10.2, 9.9, 10.1, .in_calls = 1, .gpu_load = 0.4}, BOUND_CPU, 0.6);
	assert_bound((struct story){10, 10, 2, .in_waits = 8, .waits = 30, .blocked = 8}, BOUND_SYNC, 0.8);
	assert_bound((struct story){10, 10, 10, .blocked = 8, .on_locks = 8, .takes_delay_up = true},
	             BOUND_LOCK, 0.8);
	assert_bound((struct story){10, 10, 10, .blocked = 8}, BOUND_SLEEP, 0.8);
}

static void a_wait_is_told_by_what_it_is_for(void **state)
{
	assert_bound((struct story){10, 10, 10, .blocked = 8, .takes_delay_up = true}, BOUND_CAPPED, NAN);
	assert_bound((struct story){10, 10, 10, .in_calls = 9, .blocked = 9, .takes_delay_up = true},
	             BOUND_CAPPED, NAN);
	assert_bound((struct story){10, 10, 10, .blocked = 8, .worker = 9, .takes_delay_up = true}, BOUND_CPU,
	             1);
	assert_bound((struct story){10, 10, 10, .blocked = 9, .worker = 9, .worker_if_delayed = 9}, BOUND_CPU,
	             1);
	assert_bound((struct story){10, 10, 10, .blocked = 9, .worker = 10, .worker_if_delayed = 12.5},
	             BOUND_SLEEP, 0.9);
	assert_bound((struct story){10, 10, 10, .takes_delay_up = true}, BOUND_CAPPED, NAN);
	assert_bound(
		(struct story){10, 10, 10, .in_waits = 8, .waits = 2, .blocked = 8, .takes_delay_up = true},
		BOUND_CAPPED, NAN);
	assert_bound(
		(struct story){10, 10, 10, .in_waits = 8, .waits = 30, .blocked = 8, .takes_delay_up = true},
		BOUND_SYNC, 0.8);
}

static void two_sides_at_once_gain_little(void **state)
{
	assert_bound((struct story){9.5, 9.5, 9.5, .gpu_load = 0.95}, BOUND_MIXED, 0.05);
	assert_bound((struct story){5.5, 5.5, 5.5}, BOUND_MIXED, 0.55);
}

static void without_experiments_time_in_the_api_is_unknown(void **state)
{
	assert_bound((struct story){.in_calls = 8}, BOUND_UNKNOWN, NAN);
	assert_bound((struct story){.in_calls = 1}, BOUND_CPU, 0.9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_part_can_be_the_bound),
		cmocka_unit_test(a_wait_is_told_by_what_it_is_for),
		cmocka_unit_test(two_sides_at_once_gain_little),
		cmocka_unit_test(without_experiments_time_in_the_api_is_unknown),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
