/* The group-sequential design: its quantiles against tables, and its error rate against simulation. */
#include "stats/design.h"

#include "mock_executor.h"
#include "stats/student.h"
#include "unit.h"

enum {
	TRIES = 200000,
	MAX_PAIRS = 100
};

TEST(quantiles_are_those_of_the_tables)
{
	assert_between(normal_quantile(0.05), 1.95996, 1.95997);
	assert_between(student_quantile(0.05, 1), 12.706, 12.707);
	assert_between(student_quantile(0.001, 1), 636.61, 636.63);
	assert_between(student_quantile(0.01, 2), 9.924, 9.926);
	assert_between(student_quantile(0.5, 7), 0.711, 0.712);
	assert_between(student_quantile(0.001, 30), 3.645, 3.647);
	assert_between(student_quantile(0.05, 100000), 1.9599, 1.9601);
	/* With two degrees of freedom, the tails are 1 - t / sqrt(2 + t²). */
	assert_between(student_quantile(1e-8, 2), 9999.9, 10000.1);
}

static double multiplier_of(const struct design *design, size_t pairs, double alpha)
{
	return design_half_width(design, sqrt((double)pairs), pairs, alpha);
}

/* How often any interval misses, where each stage goes on to its `last_look`. As a share of alpha. */
static double misses_of(struct design whole, double alpha)
{
	double multipliers[MAX_PAIRS + 1] = {0};
	size_t last = 0;
	for (size_t i = 0; i < whole.stage_count; i++) {
		struct design design = whole;
		design.stage_count = i + 1;
		while (last < whole.stages[i].last_look) {
			last++;
			design.stages[i].has_ended =
				whole.stages[i].has_ended && last == whole.stages[i].last_look;
			multipliers[last] = multiplier_of(&design, last, alpha);
		}
	}
	struct random random = {1};
	size_t misses = 0;
	for (size_t i = 0; i < TRIES; i++) {
		double sum = 0;
		double squares = 0;
		bool has_missed = false;
		for (size_t pairs = 1; pairs <= last && !has_missed; pairs++) {
			double value = mock_normal(&random);
			double n = (double)pairs;
			sum += value;
			squares += value * value;
			has_missed = pairs > 1 &&
			             fabs(sum / n) > multipliers[pairs] *
			                                     sqrt((squares - sum * sum / n) / (n - 1) / n);
		}
		misses += has_missed;
	}
	print_message(
		"%3zu pairs in %zu stages, alpha %g: misses in %.4f, and ends at %.2f standard errors\n",
		last, whole.stage_count, alpha, (double)misses / TRIES, multipliers[last]);
	return (double)misses / TRIES / alpha;
}

static struct design one_stage(size_t horizon, size_t last)
{
	return (struct design){.stages = {{.horizon = horizon, .last_look = last, .has_ended = true}},
	                       .stage_count = 1};
}

/* The lower limit shows that little is wasted. */
TEST(all_looks_together_miss_as_often_as_alpha_says)
{
	static const size_t lasts[] = {2, 3, 5, 8, 12, 40};
	for (size_t i = 0; i < ARRAY_LENGTH(lasts); i++) {
		assert_between(misses_of(one_stage(lasts[i], lasts[i]), 0.05), 0.75, 1);
		assert_between(misses_of(one_stage(3 * lasts[i], lasts[i]), 0.05), 0.75, 1);
	}
	assert_between(misses_of(one_stage(12, 12), 0.005), 0.65, 1);
}

TEST(resumed_stages_keep_within_alpha)
{
	struct design design = {
		.stages = {{.horizon = 8, .last_look = 6, .has_ended = true},
	                   {.earlier_pairs = 6, .horizon = 20, .last_look = 18, .has_ended = true},
	                   {.earlier_pairs = 18, .horizon = 60, .last_look = 60, .has_ended = true}},
		.stage_count = 3};
	assert_between(misses_of(design, 0.05), 0.75, 1);
	/* What an interrupted stage did not spend is left for the next. */
	design.stages[0] = (struct design_stage){.horizon = 30, .last_look = 3};
	design.stages[1].earlier_pairs = 3;
	assert_between(misses_of(design, 0.05), 0.7, 1);
}

TEST(a_schedule_that_was_given_up_has_spent_its_looks)
{
	struct design fresh = one_stage(12, 12);
	struct design second = {
		.stages = {{.horizon = 12, .last_look = 6, .is_dropped = true}, fresh.stages[0]},
		.stage_count = 2};
	assert_between(design_level(&second, 12, 0.05) / design_level(&fresh, 12, 0.05), 0.4, 0.7);
}

TEST(the_last_look_is_nearly_as_sharp_as_a_single_one)
{
	struct design design = one_stage(52, 40);
	assert_between(multiplier_of(&design, 40, 0.05), 2.2, 2.9);
	design = design_fixed(40);
	assert_between(multiplier_of(&design, 40, 0.05), 2.02, 2.15);
	assert_true(isinf(multiplier_of(&design, 41, 0.05)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(quantiles_are_those_of_the_tables),
		cmocka_unit_test(all_looks_together_miss_as_often_as_alpha_says),
		cmocka_unit_test(resumed_stages_keep_within_alpha),
		cmocka_unit_test(a_schedule_that_was_given_up_has_spent_its_looks),
		cmocka_unit_test(the_last_look_is_nearly_as_sharp_as_a_single_one),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
