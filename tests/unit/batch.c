/* The promises of `ab --each`, through the real scheduler and engine, on simulated hosts. */
#include "experiment/batch.h"
#include "analyze/compare/effect.h"
#include "analyze/compare/overall.h"
#include "mock_executor.h"
#include "unit.h"

enum {
	MAX_WORKLOADS = 20,
	TRIES = 300
};

struct setup {
	const char *name;
	size_t count;
	double first_effect, other_effect;
	double first_noise, other_noise;
	bool heavy_tails;
};

struct world {
	size_t count;
	struct mock mocks[MAX_WORKLOADS];
	struct executor executors[MAX_WORKLOADS];
	struct batch_item items[MAX_WORKLOADS];
};

static int64_t now_ns(void *self)
{
	const struct world *world = self;
	double total_ns = 0;
	for (size_t i = 0; i < world->count; i++)
		total_ns += world->mocks[i].now_ns;
	return (int64_t)total_ns;
}

static bool interrupted(void *self)
{
	return false;
}

static bool acquire(void *self, size_t index, struct executor *executor, struct error *error)
{
	*executor = ((struct world *)self)->executors[index];
	return true;
}

static bool release(void *self, size_t index, bool has_changed, struct error *error)
{
	return true;
}

/* Each run lasts about two seconds. */
static struct world *make_world(const struct setup *setup, uint64_t seed)
{
	struct world *world = memory_zeroed(1, sizeof(*world));
	world->count = setup->count;
	for (size_t i = 0; i < setup->count; i++) {
		struct batch_item *item = &world->items[i];
		world->mocks[i].noise =
			(struct noise){.launch = i == 0 ? setup->first_noise : setup->other_noise,
		                       .heavy_tails = setup->heavy_tails};
		world->mocks[i].arms[1].effect = i == 0 ? setup->first_effect : setup->other_effect;
		item->plan = mock_plan(2, SCHEDULE_RUNS, seed * MAX_WORKLOADS + i);
		item->plan.options.length.frames = 1000;
		item->plan.budget_ns = 0;
		item->plan.has_default_budget = false;
		item->plan.max_pairs = BATCH_MAX_PAIRS;
		item->plan.alpha = EFFECT_FAMILY_ALPHA / (double)setup->count;
		world->executors[i] = mock_executor(&world->mocks[i], item->plan.seed);
		engine_describe(&item->plan, &item->comparison);
	}
	return world;
}

static void run_world(struct world *world, int64_t budget_ns)
{
	static const struct batch_ops ops = {
		.now_ns = now_ns, .interrupted = interrupted, .acquire = acquire, .release = release};
	struct batch batch = {.items = world->items,
	                      .count = world->count,
	                      .budget_ns = budget_ns,
	                      .ops = &ops,
	                      .self = world};
	struct error error;
	assert_true(batch_run(&batch, &error));
}

static void destroy_world(struct world *world)
{
	for (size_t i = 0; i < world->count; i++) {
		comparison_finish(&world->items[i].comparison);
		plan_finish(&world->items[i].plan);
	}
	free(world);
}

struct rates {
	double covered, wrong, found, seconds;
};

static struct rates simulate(const struct setup *setup)
{
	struct rates rates = {0};
	double count = (double)setup->count;
	double truth = expm1((log1p(setup->first_effect) + (count - 1) * log1p(setup->other_effect)) / count);
	for (uint64_t seed = 1; seed <= TRIES; seed++) {
		struct world *world = make_world(setup, seed);
		struct overall_sums sums = {0};
		bool is_wrong = false;
		run_world(world, 0);
		for (size_t i = 0; i < setup->count; i++) {
			const struct comparison *comparison = &world->items[i].comparison;
			enum verdict verdict = comparison->effects[0].verdict;
			assert_true(overall_add(&sums, comparison, 1, BATCH_FIRST_PAIRS));
			is_wrong = is_wrong || verdict == VERDICT_FASTER ||
			           (verdict == VERDICT_SLOWER && world->mocks[i].arms[1].effect == 0);
		}
		struct effect overall =
			overall_effect(&sums, &world->items[0].comparison, 1, EFFECT_FAMILY_ALPHA);
		rates.covered += (double)(overall.low <= truth && truth <= overall.high) / TRIES;
		rates.wrong += (double)is_wrong / TRIES;
		rates.found +=
			(double)(world->items[0].comparison.effects[0].verdict == VERDICT_SLOWER) / TRIES;
		rates.seconds += (double)now_ns(world) / SECOND_NS / TRIES;
		destroy_world(world);
	}
	print_message("%-28s %5.1f%% covered, %4.1f%% wrong, %5.1f%% found, %3.0f s\n", setup->name,
	              rates.covered * 100, rates.wrong * 100, rates.found * 100, rates.seconds);
	return rates;
}

TEST(the_overall_interval_covers_and_few_rows_are_wrong)
{
	static const struct setup setups[] = {
		{.name = "no change", .count = 20, .first_noise = 0.015, .other_noise = 0.015},
		{.name = "all 3% slower",
	         .count = 20,
	         .first_effect = 0.03,
	         .other_effect = 0.03,
	         .first_noise = 0.015,
	         .other_noise = 0.015},
		{.name = "heavy tails",
	         .count = 20,
	         .first_noise = 0.01,
	         .other_noise = 0.01,
	         .heavy_tails = true},
		{.name = "one noisy workload", .count = 20, .first_noise = 0.08, .other_noise = 0.005},
		{.name = "one noisy and slower",
	         .count = 20,
	         .first_effect = 0.1,
	         .first_noise = 0.08,
	         .other_noise = 0.005},
		{.name = "three workloads",
	         .count = 3,
	         .first_effect = 0.04,
	         .first_noise = 0.03,
	         .other_noise = 0.01},
	};
	struct rates rates[ARRAY_LENGTH(setups)];
	for (size_t i = 0; i < ARRAY_LENGTH(setups); i++)
		rates[i] = simulate(&setups[i]);
	for (size_t i = 0; i < ARRAY_LENGTH(setups); i++) {
		/* These bounds lie two standard errors from 95% and 5%. */
		assert_between(rates[i].covered, 0.925, 1.001);
		assert_between(rates[i].wrong, 0, 0.075);
	}
}

TEST(one_slower_workload_among_twenty_is_found_in_minutes)
{
	struct rates rates = simulate(&(struct setup){.name = "one 10% slower",
	                                              .count = 20,
	                                              .first_effect = 0.1,
	                                              .first_noise = 0.015,
	                                              .other_noise = 0.015});
	assert_between(rates.found, 0.9, 1.001);
	assert_between(rates.covered, 0.925, 1.001);
	assert_between(rates.seconds, 200, 330);
}

TEST(a_failed_workload_does_not_end_the_others)
{
	struct world *world = make_world(
		&(struct setup){.count = 3, .other_effect = 0.5, .first_noise = 0.01, .other_noise = 0.01},
		1);
	world->mocks[0].arms[1].fails_every = 1;
	run_world(world, 0);
	assert_int_equal(world->items[0].comparison.stop, STOP_FAILED);
	assert_int_equal(world->items[2].comparison.effects[0].verdict, VERDICT_SLOWER);
	destroy_world(world);
}

TEST(a_stated_budget_may_leave_workloads_out)
{
	struct world *world =
		make_world(&(struct setup){.count = 20, .first_noise = 0.01, .other_noise = 0.01}, 1);
	run_world(world, 60 * SECOND_NS);
	assert_between((double)now_ns(world) / SECOND_NS, 50, 66);
	assert_int_equal(comparison_fewest_pairs(&world->items[0].comparison), BATCH_FIRST_PAIRS);
	assert_int_equal(world->mocks[19].arms[0].launches, 0);
	destroy_world(world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_overall_interval_covers_and_few_rows_are_wrong),
		cmocka_unit_test(one_slower_workload_among_twenty_is_found_in_minutes),
		cmocka_unit_test(a_failed_workload_does_not_end_the_others),
		cmocka_unit_test(a_stated_budget_may_leave_workloads_out),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
