#include "mock_executor.h"

#include "unit.h"

#define FRAME_NS 2e6
#define LAUNCH_NS 2e8
#define BURST_NS 1e9

enum {
	STRETCH_FRAMES = 10
};

double mock_normal(struct random *random)
{
	double radius = sqrt(-2 * log(random_uniform(random)));
	return radius * cos(2 * M_PI * random_uniform(random));
}

static void note(struct mock *mock, int event)
{
	if (mock->keeps_log)
		text_add_char(&mock->log, (char)event);
}

/* Returns the factor by which the host now slows frames. */
static double pass_time(struct mock *mock, double ns)
{
	const struct noise *noise = &mock->noise;
	mock->now_ns += ns;
	mock->level += noise->drift * ns / 1e9;
	if (noise->wander > 0)
		mock->level +=
			noise->wander * sqrt(ns / 1e9) * mock_normal(&mock->random) - mock->level * ns / 2e10;
	while (noise->burst > 0 && mock->burst_change_ns < mock->now_ns) {
		mock->burst_change_ns -= BURST_NS * log(random_uniform(&mock->random));
		mock->in_burst = !mock->in_burst;
	}
	return exp(mock->level) * (1 + noise->burst * mock->in_burst);
}

static int64_t mock_now_ns(void *self)
{
	return (int64_t)((struct mock *)self)->now_ns;
}

static bool mock_interrupted(void *self)
{
	const struct mock *mock = self;
	return mock->interrupt_at_ns && mock->now_ns >= (double)mock->interrupt_at_ns;
}

static bool mock_start(void *self, const struct launch *launch, struct error *error)
{
	struct mock *mock = self;
	struct mock_arm *arm = &mock->arms[launch->arm];
	const struct noise *noise = &mock->noise;
	double draw = mock_normal(&mock->random);
	if (noise->heavy_tails)
		draw = fmax(fmin(draw / sqrt(-log(random_uniform(&mock->random))), 50), -50);
	assert_false(arm->alive);
	arm->failed = arm->fails_every && ++arm->launches % arm->fails_every == 0;
	for (size_t i = 0; i < MOCK_ARMS; i++) {
		if (!mock->arms[i].alive)
			continue;
		assert_true(launch->parks);
		assert_int_not_equal(mock->arms[i].launch.slot, launch->slot);
		arm->failed = arm->failed || arm->fails_beside_another;
	}
	arm->bias = exp(noise->launch * draw) * (1 + noise->late * (launch->pair == mock->last_pair)) *
	            (1 + noise->slot * (launch->slot > 0));
	arm->launch = *launch;
	arm->alive = true;
	arm->launched = false;
	arm->presents = arm->count = 0;
	arm->total_ns = 0;
	mock->last_pair = launch->pair;
	note(mock, 'A' + (int)launch->arm);
	pass_time(mock, LAUNCH_NS);
	return true;
}

static bool has_exited(const struct mock_arm *arm)
{
	return arm->program_frames && arm->presents >= arm->program_frames;
}

static bool is_done(const struct mock_arm *arm)
{
	return has_exited(arm) || length_is_reached(&arm->launch.length, arm->count, (int64_t)arm->total_ns);
}

static void draw(struct mock *mock, struct mock_arm *arm, uint64_t frames, bool measured)
{
	if (arm->program_frames)
		frames = MIN(frames, arm->program_frames - arm->presents);
	if (measured && arm->launch.length.frames)
		frames = MIN(frames, arm->launch.length.frames - arm->count);
	double jitter = mock->noise.turn > 0 ? exp(mock->noise.turn * mock_normal(&mock->random)) : 1;
	double ns = FRAME_NS * (1 + arm->effect) * arm->bias * jitter * pass_time(mock, 0) * (double)frames;
	pass_time(mock, ns);
	arm->presents += frames;
	arm->count += measured ? frames : 0;
	arm->total_ns += measured ? ns : 0;
}

static bool mock_advance(void *self, size_t index, uint64_t frames, int64_t deadline_ns,
                         enum run_state *state, struct error *error)
{
	struct mock *mock = self;
	struct mock_arm *arm = &mock->arms[index];
	assert_true(arm->alive);
	if (arm->launch.parks && arm->launched) {
		note(mock, 'a' + (int)index);
		draw(mock, arm, arm->launch.settling_frames, false);
		draw(mock, arm, frames - arm->launch.settling_frames, true);
	}
	while (!arm->launch.parks && !arm->failed && !is_done(arm) && mock_now_ns(mock) < deadline_ns &&
	       !mock_interrupted(mock))
		draw(mock, arm, STRETCH_FRAMES, true);
	arm->launched = true;
	*state = arm->failed ? RUN_FAILED : is_done(arm) ? RUN_DONE : RUN_PARKED;
	return true;
}

static bool mock_finish(void *self, size_t index, struct arm *described, struct outcome *outcome,
                        struct error *error)
{
	struct mock *mock = self;
	struct mock_arm *arm = &mock->arms[index];
	double step_ns = mock->noise.resolution * FRAME_NS;
	double mean_ns = arm->total_ns / (double)arm->count;
	assert_true(arm->alive);
	arm->alive = false;
	outcome->run.abandoned = !arm->failed && !is_done(arm);
	outcome->ended_by_itself = has_exited(arm);
	outcome->warmup_frames = arm->warmup_frames;
	if (arm->failed)
		findings_add(&outcome->run.findings, "crashed", SEVERITY_INVALID, "It crashed.");
	metrics_set(&outcome->run.metrics, "frames/count", (double)arm->count);
	metrics_set(&outcome->run.metrics, METRIC_DEFAULT,
	            step_ns > 0 ? round(mean_ns / step_ns) * step_ns : mean_ns);
	metrics_set(&outcome->run.metrics, "frames/fps", 1e9 / mean_ns);
	return true;
}

static bool mock_hook(void *self, size_t arm, enum hook hook, int64_t deadline_ns, struct findings *findings)
{
	struct mock *mock = self;
	note(mock, hook == HOOK_PREPARE ? '<' : '>');
	if (hook == HOOK_CLEANUP || !mock->arms[arm].fails_to_prepare)
		return true;
	findings_add(findings, "prepare_failed", SEVERITY_INVALID, "It failed.");
	return false;
}

static char *mock_lockstep_obstacle(void *self)
{
	return string_copy(((struct mock *)self)->obstacle);
}

struct plan mock_plan(size_t arm_count, enum schedule schedule, uint64_t seed)
{
	struct error error;
	struct plan plan = {
		.options = {.metric = METRIC_DEFAULT},
		.threshold = PLAN_DEFAULT_THRESHOLD,
		.budget_ns = PLAN_DEFAULT_BUDGET_NS,
		.schedule = schedule,
		.seed = seed,
	};
	for (size_t i = 0; i < arm_count; i++)
		assert_true(plan_add_arm(&plan, NULL, "game", false, NULL, NULL, &error));
	return plan;
}

struct comparison mock_compare(struct mock *mock, struct plan *plan)
{
	static const struct executor_ops ops = {
		mock_now_ns, mock_interrupted,       mock_start, mock_advance, mock_finish,
		mock_hook,   mock_lockstep_obstacle,
	};
	struct comparison comparison;
	struct error error;
	/* The host must not share the scheduler's random numbers. */
	mock->random.state = plan->seed * 0x9e3779b97f4a7c13U + 12345;
	mock->last_pair = SIZE_MAX;
	assert_true(experiment_run(plan, (struct executor){&ops, mock}, (struct experiment_observer){0},
	                           &comparison, &error));
	for (size_t i = 0; i < MOCK_ARMS; i++)
		assert_false(mock->arms[i].alive);
	plan_finish(plan);
	return comparison;
}
