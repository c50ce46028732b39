#include "suite/gate_checks.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/compare/effect.h"
#include "base/memory.h"
#include "base/names.h"
#include "experiment/estimate.h"
#include "stats/summary.h"

/*
 * A noisy metric may never be decided. An open-ended gate then stops after GATE_MAX_PAIRS, or after
 * ENOUGH_SLOW_PAIRS once this time has passed.
 */
#define TIMEOUT_NS (120 * SECOND_NS)

enum {
	ENOUGH_SLOW_PAIRS = 10
};

/*
 * These metrics are gated by default. Others rise when a frame gets faster, as the time in a present does, or
 * are too noisy to be worth their share of alpha.
 */
static const char *const usual_metrics[] = {
	METRIC_DEFAULT,
	METRIC_FRAMES_INTERVAL_P95_NS,
	METRIC_FRAMES_GPU_MEAN_NS,
	"phase=*/frames/interval_mean_ns",
	"scope=*/median_ns",
	"scope=*/p95_ns",
	METRIC_CALLS_PER_FRAME,
	METRIC_ALLOC_COUNT_PER_FRAME,
	METRIC_LOCK_WAIT_PER_FRAME_NS,
};

/* The values of some metrics in each arm, pair after pair. */
struct matrix {
	struct names names;
	size_t pairs;
	double *values[2]; /* a row a name; NaN where absent */
};

static bool is_gated(const struct gate_question *question, const struct comparison *comparison,
                     const char *metric)
{
	const struct scenario *scenario = question->scenario;
	struct metric_traits traits = metric_traits(metric);
	if (scenario->gate.metrics.count > 0)
		return strings_match(&scenario->gate.metrics, metric);
	if (comparison->schedule == SCHEDULE_LOCKSTEP && (!traits.per_frame || traits.is_rare))
		return false;
	if (comparison_spoils(comparison, metric))
		return false;
	if (!metric_is_known(metric))
		return !string_ends_with(metric, "/samples");
	/* A benchmark may choose its own length. */
	if (string_equal(metric, METRIC_PROCESS_WALL_NS))
		return string_equal(metric, scenario->options.metric) && !scenario->options.parser &&
		       scenario->options.output.scores.count == 0;
	return string_equal(metric, scenario->options.metric) ||
	       strings_match(&(struct strings){.items = (char **)usual_metrics,
	                                       .count = ARRAY_LENGTH(usual_metrics)},
	                     metric);
}

static void choose_metrics(const struct gate_question *question, const struct comparison *comparison,
                           struct names *names)
{
	const struct gate_scenario *first = question->first;
	for (size_t i = 0; first && i < first->check_count; i++) {
		if (first->checks[i].outcome == GATE_REGRESSED)
			names_add_string(names, first->checks[i].metric);
	}
	if (first || question->has_no_base)
		return;
	/* The names come from the warm-up run, so that they stay as pairs are added. It has no busy time
	 * where the limiter spins. */
	const struct metrics *metrics = &comparison->arms[1].runs[0].metrics;
	if (comparison->cap.remedy == CAP_REMEDY_BUSY_TIME)
		names_add_string(names, METRIC_BUSY);
	for (size_t i = 0; i < metrics->count; i++) {
		if (is_gated(question, comparison, metrics->items[i].name))
			names_add_string(names, metrics->items[i].name);
	}
}

static void fill(struct matrix *matrix, const struct comparison *comparison)
{
	matrix->pairs = comparison->last_pair + 1 - comparison->first_pair;
	size_t size = names_count(&matrix->names) * matrix->pairs;
	for (size_t arm = 0; arm < 2; arm++) {
		matrix->values[arm] = memory_zeroed(size, sizeof(double));
		for (size_t i = 0; i < size; i++)
			matrix->values[arm][i] = NAN;
		for (size_t pair = 0; pair < matrix->pairs; pair++) {
			const struct arm_run *run =
				arm_find_run(&comparison->arms[arm], comparison->first_pair + pair);
			for (size_t i = 0, count = arm_run_is_valid(run) ? run->metrics.count : 0; i < count;
			     i++) {
				uint32_t row = names_find(&matrix->names, run->metrics.items[i].name);
				if (row != MAP_ABSENT)
					matrix->values[arm][row * matrix->pairs + pair] =
						run->metrics.items[i].value;
			}
		}
	}
}

static void estimate(const struct matrix *matrix, uint32_t row, const struct design *design, double alpha,
                     struct gate_check *check)
{
	double *base = matrix->values[0] + row * matrix->pairs;
	double *head = matrix->values[1] + row * matrix->pairs;
	struct effect effect;
	size_t pairs = 0;
	for (size_t i = 0; i < matrix->pairs; i++) {
		base[pairs] = base[i];
		head[pairs] = head[i];
		pairs += !isnan(base[i] + head[i]);
	}
	effect_compute(&effect, base, head, pairs,
	               (struct effect_rule){
			       .design = design, .traits = metric_traits(check->metric), .alpha = alpha});
	check->base = effect.baseline_mean;
	check->head = effect.mean;
	check->first = estimate_of_effect(&effect);
}

/*
 * Sets the outcome from the confidence interval of the change, and returns whether more pairs could no longer
 * alter it. With harm counted as positive:
 * - Regressed: the interval is above 0, and the estimate is above the threshold. If the metric has no known
 *   direction, the outcome is "changed" instead.
 * - Improved: the interval is below 0, and the estimated gain is above the threshold.
 * - Passed: any other interval that ends at or below the threshold.
 * - Inconclusive: all else, such as an interval that contains both 0 and the threshold.
 */
static bool decide(struct gate_check *check, enum direction direction)
{
	const struct estimate *seen = &check->first;
	bool is_rise_worse = direction == DIRECTION_UNKNOWN ? seen->change > 0 : direction == LOWER_IS_BETTER;
	double harm = is_rise_worse ? seen->change : -seen->change;
	double min = is_rise_worse ? seen->low : -seen->high;
	double max = is_rise_worse ? seen->high : -seen->low;
	if (min > 0 && harm > check->threshold)
		check->outcome = direction == DIRECTION_UNKNOWN ? GATE_CHANGED : GATE_REGRESSED;
	else if (max <= check->threshold)
		check->outcome = max < 0 && -harm > check->threshold ? GATE_IMPROVED : GATE_PASSED;
	else
		check->outcome = GATE_INCONCLUSIVE;
	return min > check->threshold || max <= check->threshold ||
	       (direction == DIRECTION_UNKNOWN && seen->pairs >= DESIGN_AMPLE_PAIRS);
}

bool gate_bounds_apply(const struct gate_question *question, const struct comparison *comparison)
{
	const char *renderer = comparison->arms[0].renderer;
	if (renderer && question->calibrated_adapter)
		return string_starts_with(question->calibrated_adapter, renderer);
	return !renderer && !question->calibrated_adapter;
}

static bool add_checks(const struct gate_question *question, const struct comparison *comparison,
                       struct gate_scenario *into)
{
	const struct scenario *scenario = question->scenario;
	struct matrix matrix = {0};
	bool is_decided = true;
	choose_metrics(question, comparison, &matrix.names);
	fill(&matrix, comparison);
	AUTO_FREE double *bounds = memory_zeroed(names_count(&matrix.names), sizeof(*bounds));
	for (uint32_t row = 0; row < names_count(&matrix.names); row++)
		bounds[row] = NAN;
	for (size_t i = 0; gate_bounds_apply(question, comparison) && i < question->bounds.count; i++) {
		uint32_t row = names_find(&matrix.names, question->bounds.items[i].name);
		bounds[row == MAP_ABSENT ? 0 : row] = question->bounds.items[i].value;
	}
	for (uint32_t row = 1; row < names_count(&matrix.names); row++) {
		struct gate_check *check = ARRAY_APPEND(into->checks, into->check_count);
		*check = (struct gate_check){.metric = string_copy(names_text(&matrix.names, row)),
		                             .threshold = fmax(question->threshold, bounds[row]),
		                             .calibrated_bound = bounds[row],
		                             .rerun = NO_ESTIMATE};
		estimate(&matrix, row, &comparison->design, question->alpha / (double)matrix.names.stored,
		         check);
		if (metric_is_trace_timing(check->metric, scenario->parser.kind) && check->base > 0)
			check->threshold = fmax(check->threshold, MIN_TRACE_CHANGE_NS / check->base);
		bool is_final = decide(check, gate_rules_direction(&scenario->gate, check->metric));
		/* A metric that the base lacks will never have a pair. */
		if (!is_final && check->first.pairs > 0)
			is_decided = false;
	}
	free(matrix.values[0]);
	free(matrix.values[1]);
	names_finish(&matrix.names);
	return is_decided;
}

static double median_of_head(const struct comparison *comparison, const char *metric)
{
	AUTO_FREE double *values = memory_zeroed(comparison->last_pair + 1, sizeof(*values));
	size_t count = 0;
	for (size_t pair = comparison->first_pair; pair <= comparison->last_pair; pair++) {
		const struct arm_run *run = arm_find_run(&comparison->arms[1], pair);
		if (!arm_run_is_valid(run))
			continue;
		if (metrics_get(&run->metrics, metric, &values[count]))
			count++;
	}
	return count ? summary_select(values, count, 500) : NAN;
}

void gate_judge(const struct gate_question *question, const struct comparison *comparison,
                struct gate_scenario *into)
{
	const struct gate_rules *rules = &question->scenario->gate;
	add_checks(question, comparison, into);
	for (size_t i = 0; i < rules->budget_count; i++) {
		const struct budget *budget = &rules->budgets[i];
		double value = median_of_head(comparison, budget->metric);
		enum gate_outcome outcome = GATE_PASSED;
		if (isnan(value))
			outcome = GATE_INCONCLUSIVE;
		else if (budget_is_broken(budget, value))
			outcome = GATE_REGRESSED;
		*ARRAY_APPEND(into->budgets, into->budget_count) =
			(struct budget_check){.metric = string_copy(budget->metric),
		                              .outcome = outcome,
		                              .limit = budget->limit,
		                              .is_floor = budget->is_floor,
		                              .head = value,
		                              .rerun = NAN};
	}
}

bool gate_is_settled(const void *self, const struct comparison *comparison)
{
	const struct gate_question *question = self;
	struct gate_scenario trial = {0};
	size_t pairs = comparison->effects[0].pairs;
	if (pairs < DESIGN_AMPLE_PAIRS)
		return false;
	if (question->is_open_ended &&
	    pairs >= (comparison->pairs_elapsed_ns >= TIMEOUT_NS ? ENOUGH_SLOW_PAIRS : GATE_MAX_PAIRS))
		return true;
	bool is_decided = add_checks(question, comparison, &trial);
	gate_scenario_finish(&trial);
	return is_decided;
}

void gate_confirm(struct gate_scenario *scenario, const struct gate_scenario *rerun)
{
	const struct gate_check *again = rerun ? rerun->checks : NULL;
	for (struct gate_check *check = scenario->checks;
	     check && check < scenario->checks + scenario->check_count; check++) {
		if (check->outcome != GATE_REGRESSED)
			continue;
		if (!again) {
			check->rerun = NO_ESTIMATE;
			check->outcome = GATE_UNCONFIRMED;
			continue;
		}
		check->rerun = again->first;
		if (again->outcome != GATE_REGRESSED)
			check->outcome = GATE_UNCONFIRMED;
		again++;
	}
	for (size_t i = 0; i < scenario->budget_count; i++) {
		struct budget_check *budget = &scenario->budgets[i];
		budget->rerun = rerun ? rerun->budgets[i].head : NAN;
		if (budget->outcome == GATE_REGRESSED &&
		    (!rerun || rerun->budgets[i].outcome != GATE_REGRESSED))
			budget->outcome = GATE_UNCONFIRMED;
	}
}
