/* Guesses from a few pairs how likely a comparison is to show a change. It steers time, and gives no verdict.
 */
#pragma once

#include "base/values.h"
#include "model/comparison.h"

struct suspicion {
	double score; /* by how many standard errors the change exceeds the threshold */
	bool is_strong;
};

/* Appends the variance of each arm's log ratios, where it has one. */
void suspicion_add_variances(const struct comparison *comparison, struct values *variances);
/* Reorders the values. */
double suspicion_usual_variance(struct values *variances);
struct suspicion suspicion_of(const struct comparison *comparison, double usual_variance);
