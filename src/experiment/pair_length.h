/*
 * Predicts what pairs of a given length would cost and show. For the files of experiment/ alone.
 *
 * A longer play averages the turns' noise away, but not a launch's own bias. A shorter one gives more pairs,
 * and so a better idea of their spread, but spends more of the time on launching.
 */
#pragma once

#include "experiment/steadiness.h"

struct pair_model {
	double arms;
	double launches_ns;      /* of all arms together */
	double launch_variance;  /* of a pair's log ratio, however long it plays */
	double turn_variance_ns; /* the rest of its variance, times the length of its play */
	double pairs, variance;  /* so far, and the sum of their variances */
};

/* Before any pair, with the variances that are usual. */
struct pair_model pair_model_assume(size_t arm_count, double launches_ns);
/* Takes the variances from pairs that played for `play_ns`. */
void pair_model_fit(struct pair_model *model, const struct steadiness *steadiness, double play_ns);
/* How long further pairs of that length would take to bring the half width down to `goal`. */
double pair_model_time_ns(const struct pair_model *model, double play_ns, double goal);
/* The half width after spending that time on pairs of that length. */
double pair_model_half_width(const struct pair_model *model, double play_ns, double budget_ns);
