/* The statistics' promises, through the real engine with early stopping, on simulated hosts. */
#include "mock_executor.h"
#include "unit.h"

enum {
	TRIES = 1000
};

static const struct noise hosts[] = {
	{"plain", .launch = 0.03, .turn = 0.05},
	{"steady drift", .launch = 0.005, .drift = 0.01},
	{"wandering", .launch = 0.01, .wander = 0.08},
	{"heavy tails", .launch = 0.02, .heavy_tails = true},
	{"bursts", .launch = 0.01, .turn = 0.05, .burst = 0.8},
	{"ties", .launch = 0.015, .resolution = 0.05},
	{"zero variance"},
	{"biased by order and display", .launch = 0.01, .late = 0.04, .slot = 0.02},
	{"everything", .launch = 0.02, .heavy_tails = true, .turn = 0.1, .drift = 0.002, .wander = 0.05,
         .burst = 0.5, .late = 0.04, .resolution = 0.005},
};

struct rates {
	double wrong, covered, found, pairs;
};

/* Every arm but the first has the effect. A try is wrong, or not covered, if any of its arms is. */
static struct rates simulate(const struct noise *noise, enum schedule schedule, double effect,
                             size_t arm_count)
{
	struct rates rates = {0};
	for (uint64_t seed = 1; seed <= TRIES; seed++) {
		struct mock mock = {*noise, {{0}, {effect}, {effect}, {effect}}};
		struct plan plan = mock_plan(arm_count, schedule, seed);
		plan.options.length.frames = 200;
		plan.budget_ns = 60 * SECOND_NS;
		plan.has_default_budget = false;
		struct comparison comparison = mock_compare(&mock, &plan);
		bool wrong = false;
		bool covered = true;
		for (size_t i = 0; i + 1 < arm_count; i++) {
			const struct effect *found = &comparison.effects[i];
			/* A change of schedule can come just before the budget is spent. */
			assert_true(found->pairs >= DESIGN_MIN_PAIRS || comparison.first_pair > 1);
			wrong = wrong || found->verdict == VERDICT_FASTER ||
			        found->verdict == (effect > 0 ? VERDICT_SAME : VERDICT_SLOWER);
			covered = covered && !(found->low > effect + 1e-9) && !(found->high < effect - 1e-9);
		}
		rates.wrong += (double)wrong / TRIES;
		rates.covered += (double)covered / TRIES;
		rates.found += (double)(comparison.effects[0].verdict == VERDICT_SLOWER) / TRIES;
		rates.pairs += (double)comparison.last_pair / TRIES;
		comparison_finish(&comparison);
	}
	print_message("%-28s %-8s %zu arms, %+3.0f%%: %4.1f%% wrong, %5.1f%% covered, %4.1f pairs\n",
	              noise->name, schedule_names[schedule], arm_count, effect * 100, rates.wrong * 100,
	              rates.covered * 100, rates.pairs);
	return rates;
}

static void check_all_hosts(double effect)
{
	for (size_t i = 0; i < ARRAY_LENGTH(hosts); i++) {
		/* `auto` is lockstep, until its checks raise a false alarm. */
		for (size_t whole = 0; whole < 2; whole++) {
			struct rates rates =
				simulate(&hosts[i], whole ? SCHEDULE_RUNS : SCHEDULE_AUTO, effect, 2);
			assert_between(rates.wrong, 0, 0.05);
			assert_between(rates.covered, 0.94, 1.001);
		}
	}
}

TEST(identical_arms_are_rarely_called_different)
{
	check_all_hosts(0);
}

TEST(intervals_cover_a_real_effect)
{
	check_all_hosts(0.05);
}

TEST(several_arms_share_the_five_percent)
{
	struct rates rates = simulate(&hosts[0], SCHEDULE_RUNS, 0, 4);
	assert_between(rates.wrong, 0, 0.05);
	assert_between(rates.covered, 0.94, 1.001);
}

/* Wide intervals would pass all of the above. */
TEST(a_real_effect_is_found_early)
{
	struct rates rates = simulate(&hosts[0], SCHEDULE_AUTO, 0.05, 2);
	assert_between(rates.found, 0.98, 1.001);
	assert_between(rates.pairs, 5, 15);
}

TEST(lockstep_sees_through_bursts_that_blind_whole_runs)
{
	assert_between(simulate(&hosts[4], SCHEDULE_AUTO, 0.05, 2).found, 0.96, 1.001);
	assert_between(simulate(&hosts[4], SCHEDULE_RUNS, 0.05, 2).found, 0, 0.3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(identical_arms_are_rarely_called_different),
		cmocka_unit_test(intervals_cover_a_real_effect),
		cmocka_unit_test(several_arms_share_the_five_percent),
		cmocka_unit_test(a_real_effect_is_found_early),
		cmocka_unit_test(lockstep_sees_through_bursts_that_blind_whole_runs),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
