/*
 * The geometric mean of an arm's changes over several workloads.
 *
 * How many pairs a workload gets depends on what they show, so the mean of all its pairs is slightly biased.
 * That bias does not shrink with the number of workloads, and the interval does. The estimate therefore takes
 * only the first pairs of each workload, which it gets whatever they show. All pairs tell how noisy it is.
 */
#pragma once

#include "base/values.h"
#include "model/workloads.h"

/* The log ratios of the valid pairs that count, in order. It is empty if a value is not positive. */
struct values comparison_log_ratios(const struct comparison *comparison, size_t arm);

/* Zeroed storage has no workloads. */
struct overall_sums {
	size_t count;
	double means, variances, variances_of_variances;
	double widened_down, widened_up; /* by the checks of the comparisons */
	struct effect last;
};

/* Returns false, and adds nothing, if the comparison has too few pairs or no ratios. */
bool overall_add(struct overall_sums *sums, const struct comparison *comparison, size_t arm,
                 size_t first_pairs);
/* The interval misses with the probability `alpha`. `outline` gives the metric and the threshold. */
struct effect overall_effect(const struct overall_sums *sums, const struct comparison *outline, size_t arm,
                             double alpha);
