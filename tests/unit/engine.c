/* What the engine does, and in which order. */
#include "mock_executor.h"
#include "report/headline.h"
#include "unit.h"

#define FINISHED __attribute__((cleanup(comparison_finish), unused))

/* Takes the log, and keeps these characters of it. */
static char *events(struct mock *mock, const char *kept)
{
	struct text found = {0};
	for (const char *event = text_string(&mock->log); *event; event++) {
		if (strchr(kept, *event))
			text_add_char(&found, *event);
	}
	text_finish(&mock->log);
	return text_take(&found);
}

static struct comparison compare(struct mock *mock, enum schedule schedule, uint64_t pairs, uint64_t seed)
{
	struct plan plan = mock_plan(2, schedule, seed);
	plan.pairs = pairs;
	return mock_compare(mock, &plan);
}

TEST(whole_runs_come_in_mirrored_blocks_with_a_random_start)
{
	size_t starts_with_a = 0;
	for (uint64_t seed = 0; seed < 100; seed++) {
		struct mock mock = {.keeps_log = true};
		FINISHED struct comparison comparison = compare(&mock, SCHEDULE_RUNS, 4, seed);
		AUTO_FREE char *order = events(&mock, "AB");
		assert_int_equal(strlen(order), 10);
		assert_memory_equal(order, "AB", 2);
		for (const char *block = order + 2; *block; block += 4)
			assert_true(strncmp(block, "ABBA", 4) == 0 || strncmp(block, "BAAB", 4) == 0);
		starts_with_a += order[2] == 'A';
	}
	assert_in_range(starts_with_a, 35, 65);
}

TEST(lockstep_launches_in_random_order_and_then_alternates)
{
	size_t starts_with_a = 0;
	for (uint64_t seed = 0; seed < 100; seed++) {
		struct mock mock = {.keeps_log = true};
		FINISHED struct comparison comparison = compare(&mock, SCHEDULE_LOCKSTEP, 1, seed);
		AUTO_FREE char *order = events(&mock, "ABab");
		assert_true(strncmp(order + 2, "ABabab", 6) == 0 || strncmp(order + 2, "BAbaba", 6) == 0);
		assert_true(!strstr(order, "aa") && !strstr(order, "bb"));
		assert_int_equal(mock.arms[0].presents, mock.arms[1].presents);
		starts_with_a += order[2] == 'A';
	}
	assert_in_range(starts_with_a, 35, 65);
}

TEST(lockstep_mirrors_its_launch_order_and_displays_too)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		struct mock mock = {{.late = 0.1, .slot = 0.05}};
		FINISHED struct comparison comparison = compare(&mock, SCHEDULE_LOCKSTEP, 6, seed);
		assert_near(comparison.effects[0].change, 0);
	}
}

TEST(a_clear_answer_takes_five_pairs_or_three_whole_blocks)
{
	struct mock mock = {.arms = {{0}, {0.5}}};
	FINISHED struct comparison lockstep = compare(&mock, SCHEDULE_AUTO, 0, 1);
	FINISHED struct comparison runs = compare(&mock, SCHEDULE_RUNS, 0, 1);
	assert_int_equal(lockstep.schedule, SCHEDULE_LOCKSTEP);
	assert_int_equal(lockstep.stop, STOP_CLEAR);
	assert_int_equal(lockstep.effects[0].pairs, 5);
	assert_int_equal(runs.effects[0].pairs, 6);
	assert_near(runs.effects[0].change, 0.5);
	assert_owned_equal(
		headline_verdict(&runs, &runs.effects[0]),
		"B is 50.0% slower (95% interval 50.0% to 50.0%; 6 pairs, whole runs, 63 s; 10 s of play)");
}

TEST(invalid_pairs_are_dropped_counted_and_replaced)
{
	for (enum schedule schedule = SCHEDULE_LOCKSTEP; schedule <= SCHEDULE_RUNS; schedule++) {
		struct mock mock = {.arms = {{0}, {0.1, .fails_every = 4}}};
		FINISHED struct comparison comparison = compare(&mock, schedule, 9, 1);
		assert_int_equal(comparison.effects[0].pairs, 9);
		assert_int_equal(comparison.effects[0].dropped_pairs, 3);
		assert_int_equal(comparison.effects[0].verdict, VERDICT_SLOWER);
		assert_non_null(findings_find(&comparison.findings, FINDING_PAIRS_DROPPED));
	}
}

TEST(decay_is_the_programs_only_if_it_recurs)
{
	struct mock drifting = {.arms = {{.decays_every = 4}, {0.1, .decays_every = 3}}};
	FINISHED struct comparison seldom = compare(&drifting, SCHEDULE_LOCKSTEP, 6, 1);
	assert_null(findings_find(&seldom.findings, FINDING_DECAY));

	struct mock leaking = {.arms = {{0}, {0.1, .decays_every = 1}}};
	FINISHED struct comparison always = compare(&leaking, SCHEDULE_LOCKSTEP, 6, 1);
	assert_string_equal(findings_find(&always.findings, FINDING_DECAY)->message,
	                    "In 6 of 12 runs (B): It got slower.");
}

TEST(a_third_arm_that_fails_costs_the_second_no_pairs)
{
	struct mock mock = {.arms = {{0}, {0.1}, {0.2, .fails_every = 4}}};
	struct plan plan = mock_plan(3, SCHEDULE_RUNS, 1);
	plan.pairs = 6;
	FINISHED struct comparison comparison = mock_compare(&mock, &plan);
	assert_int_equal(comparison.effects[0].dropped_pairs, 0);
	assert_int_equal(comparison.effects[1].pairs, 6);
	assert_true(comparison.effects[1].dropped_pairs > 0);
}

TEST(an_arm_that_keeps_failing_ends_the_comparison)
{
	struct mock mock = {.arms = {{0}, {.fails_every = 1}}};
	FINISHED struct comparison comparison = compare(&mock, SCHEDULE_AUTO, 0, 1);
	assert_int_equal(comparison.stop, STOP_FAILED);
	assert_int_equal(mock.arms[1].launches, 3);
	assert_non_null(findings_find(&comparison.findings, FINDING_ARM_FAILED));
	assert_non_null(findings_find(&comparison.findings, FINDING_CRASHED));
}

TEST(auto_falls_back_when_a_second_instance_fails_and_lockstep_does_not)
{
	struct mock mock = {.arms = {{.fails_beside_another = true}, {0.1, .fails_beside_another = true}}};
	FINISHED struct comparison automatic = compare(&mock, SCHEDULE_AUTO, 0, 1);
	FINISHED struct comparison insisted = compare(&mock, SCHEDULE_LOCKSTEP, 0, 1);
	assert_int_equal(automatic.schedule, SCHEDULE_RUNS);
	assert_int_equal(automatic.effects[0].verdict, VERDICT_SLOWER);
	assert_int_equal(automatic.effects[0].dropped_pairs, 0);
	assert_non_null(strstr(findings_find(&automatic.findings, FINDING_LOCKSTEP_UNAVAILABLE)->message,
	                       "second instance"));
	assert_int_equal(insisted.stop, STOP_FAILED);
}

TEST(auto_says_what_the_host_has_against_lockstep)
{
	struct mock mock = {.obstacle = "memory is short"};
	FINISHED struct comparison comparison = compare(&mock, SCHEDULE_AUTO, 0, 1);
	assert_int_equal(comparison.schedule, SCHEDULE_RUNS);
	assert_int_equal(comparison.effects[0].verdict, VERDICT_SAME);
	assert_non_null(strstr(comparison.findings.items[0].message, "because memory is short"));
}

TEST(fixtures_surround_each_run_or_each_lockstep_pair)
{
	struct mock mock = {.keeps_log = true};
	FINISHED struct comparison runs = compare(&mock, SCHEDULE_RUNS, 1, 1);
	AUTO_FREE char *of_runs = events(&mock, "<AB>");
	FINISHED struct comparison lockstep = compare(&mock, SCHEDULE_LOCKSTEP, 1, 1);
	AUTO_FREE char *of_lockstep = events(&mock, "<AB>");
	assert_true(!strcmp(of_runs, "<A><B><A><B>") || !strcmp(of_runs, "<A><B><B><A>"));
	assert_true(!strcmp(of_lockstep, "<A><B><AB>") || !strcmp(of_lockstep, "<A><B><BA>"));
	mock.arms[1].fails_to_prepare = true;
	FINISHED struct comparison failed = compare(&mock, SCHEDULE_RUNS, 1, 1);
	assert_owned_equal(events(&mock, "<AB>"), "<A><><><>");
	assert_non_null(findings_find(&failed.findings, FINDING_PREPARE_FAILED));
}

TEST(the_budget_holds_and_the_advice_is_about_right)
{
	struct mock mock = {{.launch = 0.1}};
	struct plan plan = mock_plan(2, SCHEDULE_RUNS, 1);
	plan.budget_ns = 30 * SECOND_NS;
	plan.has_default_budget = false;
	plan.options.length.frames = 250;
	FINISHED struct comparison comparison = mock_compare(&mock, &plan);
	const struct effect *effect = &comparison.effects[0];
	assert_int_equal(comparison.stop, STOP_BUDGET);
	assert_between((double)comparison.elapsed_ns, 27e9, 30.1e9);
	assert_int_equal(effect->verdict, VERDICT_INCONCLUSIVE);
	assert_between(effect->detectable_change, 0.06, 0.3);
	assert_between(effect->time_needed_ns / effect->pairs_needed, 1.2e9, 1.6e9);
}

TEST(an_interrupt_keeps_the_whole_pairs)
{
	struct mock mock = {{.launch = 0.1}, .interrupt_at_ns = 52 * SECOND_NS};
	FINISHED struct comparison comparison = compare(&mock, SCHEDULE_LOCKSTEP, 0, 1);
	assert_int_equal(comparison.stop, STOP_INTERRUPTED);
	assert_in_range(comparison.effects[0].pairs, 1, 3);
	assert_int_equal(comparison.effects[0].dropped_pairs, 0);
}

TEST(the_length_comes_from_the_warmup_runs)
{
	struct mock endless = {.arms = {{.warmup_frames = 7}, {1.0, .warmup_frames = 3}}};
	struct mock finite = {.arms = {{.program_frames = 100}, {.program_frames = 100}}};
	struct mock mixed = {.arms = {{.program_frames = 100}}};
	FINISHED struct comparison of_endless = compare(&endless, SCHEDULE_RUNS, 1, 1);
	FINISHED struct comparison of_finite = compare(&finite, SCHEDULE_RUNS, 1, 1);
	FINISHED struct comparison of_mixed = compare(&mixed, SCHEDULE_RUNS, 1, 1);
	assert_int_equal(of_endless.length.duration_ns, 10 * SECOND_NS);
	assert_int_equal(of_endless.length.warmup_frames, 3);
	assert_false(length_is_limited(&of_finite.length));
	assert_int_equal(of_mixed.length.frames, 100);
	struct mock unequal = {.arms = {{.warmup_frames = 250}, {49.0}}};
	struct plan plan = mock_plan(2, SCHEDULE_RUNS, 1);
	plan.options.length.frames = 30;
	FINISHED struct comparison of_unequal = mock_compare(&unequal, &plan);
	assert_int_equal(of_unequal.length.warmup_frames, 20);
}

/* The CPU takes 1 ms a frame, and waits when `depth` frames are queued. Turns have 4 settling frames. */
static bool hides_work(double gpu_ms, size_t depth)
{
	struct random random = {1};
	struct streams streams = {0};
	struct stream *stream = streams_get(&streams, 1);
	struct turn turns[40] = {{1}};
	for (size_t turn = 1; turn < ARRAY_LENGTH(turns); turn++) {
		double done_ms[12] = {0};
		double now_ms = 0;
		size_t frames = 6 + random_below(&random, 5);
		for (size_t i = 1; i <= frames; i++) {
			double before_ms = now_ms;
			now_ms += 1 + 0.02 * mock_normal(&random);
			done_ms[i] = fmax(done_ms[i - 1], now_ms) + gpu_ms;
			now_ms = fmax(now_ms, i > depth ? done_ms[i - depth] : 0);
			stream_add_frame(stream,
			                 &(struct frame){stream->frame_count + 2,
			                                 .interval_ns = (int64_t)((now_ms - before_ms) * 1e6),
			                                 .settling = i <= 4});
		}
		turns[turn] = (struct turn){stream->presents, (int64_t)((done_ms[frames] - now_ms) * 1e6)};
	}
	struct queue_depth queue_depth = queue_depth_of_run(stream, turns, ARRAY_LENGTH(turns));
	streams_finish(&streams);
	return queue_depth_hides_work(&queue_depth, 4, 0.01);
}

TEST(a_gpu_queue_that_fills_too_slowly_is_noticed)
{
	assert_false(hides_work(0.1, 3));
	assert_false(hides_work(0.9, 3));
	assert_false(hides_work(5, 3));
	assert_false(hides_work(2, 2));
	assert_true(hides_work(1.05, 3));
	assert_true(hides_work(1.2, 3));
	assert_true(hides_work(1.4, 3));
	assert_true(hides_work(4, 100));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_runs_come_in_mirrored_blocks_with_a_random_start),
		cmocka_unit_test(lockstep_launches_in_random_order_and_then_alternates),
		cmocka_unit_test(lockstep_mirrors_its_launch_order_and_displays_too),
		cmocka_unit_test(a_clear_answer_takes_five_pairs_or_three_whole_blocks),
		cmocka_unit_test(invalid_pairs_are_dropped_counted_and_replaced),
		cmocka_unit_test(decay_is_the_programs_only_if_it_recurs),
		cmocka_unit_test(a_third_arm_that_fails_costs_the_second_no_pairs),
		cmocka_unit_test(an_arm_that_keeps_failing_ends_the_comparison),
		cmocka_unit_test(auto_falls_back_when_a_second_instance_fails_and_lockstep_does_not),
		cmocka_unit_test(auto_says_what_the_host_has_against_lockstep),
		cmocka_unit_test(fixtures_surround_each_run_or_each_lockstep_pair),
		cmocka_unit_test(the_budget_holds_and_the_advice_is_about_right),
		cmocka_unit_test(an_interrupt_keeps_the_whole_pairs),
		cmocka_unit_test(a_gpu_queue_that_fills_too_slowly_is_noticed),
		cmocka_unit_test(the_length_comes_from_the_warmup_runs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
