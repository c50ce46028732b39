#include "experiment/pair_length.h"

#include <math.h>

#include "stats/student.h"

#define USUAL_LAUNCH_DEVIATION 0.01
#define USUAL_DEVIATION_IN_A_SECOND 0.03
/* A few pairs say little about the launches' variance, so the usual one counts as this many more. */
#define PRIOR_PAIRS 2
/* About the level of one look in stats/design.h. */
#define LOOK_LEVEL 0.012
#define MAX_PAIRS 1000
#define PAIRS_STEP 1.1

struct pair_model pair_model_assume(size_t arm_count, double launches_ns)
{
	return (struct pair_model){.arms = (double)arm_count,
	                           .launches_ns = launches_ns,
	                           .launch_variance = pow(USUAL_LAUNCH_DEVIATION, 2),
	                           .turn_variance_ns = pow(USUAL_DEVIATION_IN_A_SECOND, 2) * SECOND_NS};
}

static double variance_of(const struct pair_model *model, double play_ns)
{
	return model->launch_variance + model->turn_variance_ns / play_ns;
}

void pair_model_fit(struct pair_model *model, const struct steadiness *steadiness, double play_ns)
{
	if (steadiness->pairs == 0)
		return;
	double of_turns = steadiness->variance / steadiness->pairs / PLAY_SLICES;
	double freedom = steadiness->pairs - 1;
	double squares =
		steadiness->change_squares - steadiness->change * steadiness->change / steadiness->pairs;
	double of_launches = fmax(squares - freedom * of_turns, 0);
	model->turn_variance_ns = of_turns * play_ns;
	model->launch_variance =
		(of_launches + PRIOR_PAIRS * model->launch_variance) / (freedom + PRIOR_PAIRS);
	model->pairs = steadiness->pairs;
	model->variance = steadiness->pairs * variance_of(model, play_ns);
}

static double pair_ns(const struct pair_model *model, double play_ns)
{
	return model->launches_ns + model->arms * play_ns;
}

static double half_width_after(const struct pair_model *model, double play_ns, double more_pairs)
{
	double pairs = model->pairs + more_pairs;
	if (pairs < DESIGN_MIN_PAIRS)
		return INFINITY;
	double error = sqrt(model->variance + more_pairs * variance_of(model, play_ns)) / pairs;
	return student_quantile(LOOK_LEVEL, (size_t)fmin(pairs, MAX_PAIRS) - 1) * error;
}

double pair_model_time_ns(const struct pair_model *model, double play_ns, double goal)
{
	double more_pairs = 1;
	while (more_pairs < MAX_PAIRS && half_width_after(model, play_ns, more_pairs) > goal)
		more_pairs = ceil(more_pairs * PAIRS_STEP);
	/* Beyond that, the half width falls with the root of their number. */
	more_pairs *= pow(fmax(half_width_after(model, play_ns, more_pairs) / goal, 1), 2);
	return more_pairs * pair_ns(model, play_ns);
}

double pair_model_half_width(const struct pair_model *model, double play_ns, double budget_ns)
{
	return half_width_after(model, play_ns, floor(budget_ns / pair_ns(model, play_ns)));
}
