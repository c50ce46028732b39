/* Seeded simulations of a gate over many metrics, on the real engine, and of a history. */
#include <stdio.h>

#include "analyze/compare/history_changes.h"
#include "mock_executor.h"
#include "suite/gate.h"
#include "unit.h"

enum {
	METRICS = 200,
	GATES = 200,
	SERIES = 1000,
	NIGHTS = 60
};

struct world {
	struct random random;
	bool has_heavy_tails;
	double effect; /* on the head's first metric */
	double level;  /* of the host, which wanders */
	int64_t now_ns;
	char names[METRICS][16];
};

static int64_t now_ns(void *self)
{
	return ((struct world *)self)->now_ns;
}

static bool interrupted(void *self)
{
	return false;
}

static bool start(void *self, const struct launch *launch, struct error *error)
{
	return true;
}

static bool advance(void *self, size_t arm, enum turn_kind kind, struct turn_size size, int64_t deadline_ns,
                    enum run_state *state, struct error *error)
{
	((struct world *)self)->now_ns += SECOND_NS;
	*state = RUN_DONE;
	return true;
}

/* From 1% to 10% of noise, by metric. */
static bool finish(void *self, size_t arm, struct arm *described, struct outcome *outcome,
                   struct error *error)
{
	struct world *world = self;
	*outcome = (struct outcome){.ended_by_itself = true};
	world->level += 0.005 * mock_normal(&world->random);
	metrics_append(&outcome->run.metrics, "process/wall_ns", 1e9);
	for (size_t i = 0; i < METRICS; i++) {
		double noise = mock_normal(&world->random) *
		               (world->has_heavy_tails ? 1 / sqrt(random_uniform(&world->random)) : 1);
		metrics_append(&outcome->run.metrics, world->names[i],
		               1e6 * exp(world->level + noise * 0.01 * (double)((i + 2) % 10 + 1)) *
		                       (arm && i == 0 ? 1 + world->effect : 1));
	}
	return true;
}

static bool fixture(void *self, size_t arm, enum fixture which, int64_t deadline_ns,
                    struct findings *findings)
{
	return true;
}

static bool compare(void *self, const struct plan *plan, const char *folder, struct comparison *comparison,
                    struct error *error)
{
	static const struct executor_ops ops = {.now_ns = now_ns,
	                                        .interrupted = interrupted,
	                                        .start = start,
	                                        .advance = advance,
	                                        .finish = finish,
	                                        .fixture = fixture};
	return engine_run(plan, (struct executor){&ops, self}, (struct engine_observer){0}, comparison,
	                  error);
}

/* The share of gates that fail. */
static double gate_often(struct world world, size_t gates, uint64_t pairs)
{
	struct scenario scenario = {.parser.kind = PARSER_JSON,
	                            .options = {.metric = "process/wall_ns", .parser = &scenario.parser}};
	size_t alarms = 0;
	for (size_t i = 0; i < METRICS; i++)
		snprintf(world.names[i], sizeof(world.names[i]), "m%zu_ns", i);
	for (size_t i = 0; i < gates; i++) {
		struct plan plan = mock_plan(2, SCHEDULE_RUNS, i);
		struct gate_question question = {&scenario, PLAN_DEFAULT_THRESHOLD, 0.05,
		                                 .is_open_ended = true};
		struct gate_scenario result = {0};
		struct error error;
		plan.options.metric = scenario.options.metric;
		plan.budget_ns = 0;
		plan.pairs = pairs;
		assert_true(gate_run_plan(&plan, &question, (struct comparer){compare, &world}, "", "",
		                          &result, &error));
		assert_int_equal(result.check_count, METRICS);
		alarms += result.status != SCENARIO_PASSED;
		gate_scenario_finish(&result);
		plan_finish(&plan);
	}
	printf("gate: %zu alarms in %zu, effect %g\n", alarms, gates, world.effect);
	return (double)alarms / (double)gates;
}

TEST(a_gate_over_200_unchanged_metrics_rarely_raises_an_alarm)
{
	assert_between(gate_often((struct world){{1}}, GATES / 4, 0), 0, 0.05);
	assert_between(gate_often((struct world){{2}, true}, GATES, 6), 0, 0.05);
}

TEST(and_finds_the_one_that_regressed)
{
	assert_between(gate_often((struct world){{3}, .effect = 0.1}, GATES / 10, 0), 0.95, 1);
}

struct course {
	double step, creep; /* from the middle night on */
	size_t nights;
};

/*
 * The share of series that are read as they were made. The noise is 1%, and one night in fifty is disturbed.
 */
static double read_often(struct course course)
{
	struct random random = {4};
	size_t middle = course.nights / 2;
	size_t right = 0;
	AUTO_FREE double *values = memory_zeroed(course.nights, sizeof(*values));
	for (size_t i = 0; i < SERIES; i++) {
		struct series series = {.count = course.nights, values};
		for (size_t night = 0; night < course.nights; night++)
			values[night] =
				(1 + 0.01 * mock_normal(&random)) * (random_below(&random, 50) ? 1 : 1.3) *
				(night < middle ? 1
			                        : (1 + course.step) *
			                                  pow(1 + course.creep, (double)(night - middle)));
		history_changes_find(&series, PLAN_DEFAULT_THRESHOLD);
		const struct history_change *found = series.history_changes;
		if (course.step == 0 && course.creep == 0)
			right += series.history_change_count == 0;
		else if (series.history_change_count == 1 && course.step != 0)
			right += found->is_step && found->last + 1 >= middle && found->last <= middle + 1 &&
			         fabs(history_change_change(found) - course.step) < 0.015;
		else if (series.history_change_count == 1)
			right += !found->is_step &&
			         fabs(history_change_change(found) - course.creep * (double)middle) < 0.04;
		free(series.history_changes);
	}
	printf("history: %zu of %d right, %zu nights, step %g, creep %g\n", right, SERIES, course.nights,
	       course.step, course.creep);
	return (double)right / SERIES;
}

TEST(history_finds_a_step_and_a_creep_and_nothing_else)
{
	assert_between(read_often((struct course){0.05, 0, NIGHTS}), 0.95, 1);
	assert_between(read_often((struct course){-0.05, 0, NIGHTS / 3}), 0.8, 1);
	assert_between(read_often((struct course){0, 0.005, NIGHTS}), 0.95, 1);
	assert_between(read_often((struct course){0, 0, NIGHTS / 6}), 0.98, 1);
	assert_between(read_often((struct course){0, 0, NIGHTS}), 0.98, 1);
	assert_between(read_often((struct course){0, 0, (size_t)NIGHTS * 10}), 0.98, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_gate_over_200_unchanged_metrics_rarely_raises_an_alarm),
		cmocka_unit_test(and_finds_the_one_that_regressed),
		cmocka_unit_test(history_finds_a_step_and_a_creep_and_nothing_else),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
