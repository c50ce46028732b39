#include "analyze/compare/scope_ranking.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/compare/effect.h"
#include "analyze/trace/trace_metrics.h"
#include "base/memory.h"
#include "base/names.h"

#define PRESENT_METRIC METRIC_FRAMES_PRESENT_MEAN_NS

struct side {
	const struct arm_run *run;
	size_t scope_count;
};

static size_t list_scopes(const struct arm_run *run, const char *figure, struct names *names)
{
	size_t count = 0;
	for (size_t i = 0; i < run->metrics.count; i++) {
		const char *name = run->metrics.items[i].name;
		if (string_starts_with(name, "scope=") && string_ends_with(name, figure)) {
			names_add_string(names, name);
			count++;
		}
	}
	return count;
}

/* A scope that a run lacks took no time in it, unless the run has more scopes than metrics are kept for. */
static double value_in(const struct side *side, const char *metric)
{
	double value = metrics_value(&side->run->metrics, metric);
	if (isnan(value) && side->scope_count < MAX_SCOPE_METRICS && metric_is_of_trace(metric))
		return 0;
	return value;
}

static int compare_sizes(const void *a, const void *b)
{
	double left = fabs(((const struct effect *)a)->difference);
	double right = fabs(((const struct effect *)b)->difference);
	return (left < right) - (left > right);
}

static void rank_for_arm(struct comparison *comparison, size_t arm, const char *figure)
{
	size_t rounds = comparison->last_pair + 1 - comparison->first_pair;
	AUTO_FREE struct side(*sides)[2] = memory_zeroed(rounds, sizeof(*sides));
	AUTO_FREE double *baseline = memory_zeroed(rounds, sizeof(*baseline));
	AUTO_FREE double *values = memory_zeroed(rounds, sizeof(*values));
	struct names names = {0};
	size_t usable = 0;
	for (size_t pair = comparison->first_pair; pair <= comparison->last_pair; pair++) {
		const struct arm_run *a = arm_find_run(&comparison->arms[0], pair);
		const struct arm_run *b = arm_find_run(&comparison->arms[arm], pair);
		if (!arm_run_is_valid(a) || !arm_run_is_valid(b))
			continue;
		sides[usable][0] = (struct side){.run = a, .scope_count = list_scopes(a, figure, &names)};
		sides[usable][1] = (struct side){.run = b, .scope_count = list_scopes(b, figure, &names)};
		/* An arm that has no scopes was built without them. */
		usable += sides[usable][0].scope_count > 0 && sides[usable][1].scope_count > 0;
	}
	/* What the driver does is in no scope of the program's. */
	if (string_ends_with(figure, "_per_frame_ns"))
		names_add_string(&names, PRESENT_METRIC);
	size_t first = comparison->scope_count;
	for (uint32_t name = 1; name < names_count(&names); name++) {
		struct effect effect = {.arm = arm};
		size_t pairs = 0;
		for (size_t i = 0; i < usable; i++) {
			baseline[pairs] = value_in(&sides[i][0], names_text(&names, name));
			values[pairs] = value_in(&sides[i][1], names_text(&names, name));
			pairs += !isnan(baseline[pairs]) && !isnan(values[pairs]);
		}
		if (pairs == 0)
			continue;
		double alpha = comparison->alpha / (double)(names.stored * (comparison->arm_count - 1));
		effect_compute(&effect, baseline, values, pairs,
		               comparison_rule(comparison, (struct metric_traits){.is_count = true}, alpha));
		effect.metric = string_copy(names_text(&names, name));
		effect.dropped_pairs = rounds - pairs;
		*ARRAY_APPEND(comparison->scopes, comparison->scope_count) = effect;
	}
	if (comparison->scope_count > first)
		qsort(comparison->scopes + first, comparison->scope_count - first,
		      sizeof(*comparison->scopes), compare_sizes);
	names_finish(&names);
}

void comparison_rank_scopes(struct comparison *comparison)
{
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		size_t before = comparison->scope_count;
		rank_for_arm(comparison, arm, "/self_per_frame_ns");
		if (comparison->scope_count == before)
			rank_for_arm(comparison, arm, "/self_ns");
	}
}
