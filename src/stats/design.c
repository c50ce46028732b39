#include "stats/design.h"

#include <math.h>

#include "stats/student.h"

/* Of alpha, kept for the stages that may follow the first. */
#define RESERVED_SHARE 0.1
/* Of what is left of that, for the next of them. */
#define LATER_SHARE 0.7
/* Of a stage's alpha, for the looks before its last. */
#define EARLY_SHARE 0.85
#define FIXED_EARLY_SHARE 0.1

enum {
	/* The level hardly changes the cost of a look, so it settles at once. */
	LEVEL_STEPS = 3,
	MAX_PAIRS = 1000000000
};

struct design design_fixed(size_t pairs)
{
	return (struct design){.stages = {{.horizon = pairs, .is_fixed = true, .has_ended = true}},
	                       .stage_count = 1};
}

void design_drop_pairs(struct design *design)
{
	for (size_t i = 0; i < design->stage_count; i++)
		design->stages[i].is_dropped = true;
}

size_t design_count_pairs(const struct design *design)
{
	const struct design_stage *last =
		design->stage_count ? &design->stages[design->stage_count - 1] : NULL;
	return last && !last->is_dropped ? last->last_look : 0;
}

/* The first looks can only show a huge change, and that needs little of the level. */
static double weight_of(size_t pairs)
{
	static const double first[DESIGN_AMPLE_PAIRS] = {0, 0, 0.1, 0.5, 0.75};
	return pairs < DESIGN_AMPLE_PAIRS ? first[pairs] : 1;
}

/*
 * Successive looks share most of their data, so they mostly miss together. This is the share of a look's
 * misses that no earlier look has had, by Siegmund's approximation for a random walk that crosses a boundary.
 * `z` is the normal quantile of the level. tests/unit/design.c holds it against simulation.
 */
static double share_of_new_misses(size_t pairs, double z)
{
	double n = (double)pairs;
	double t_squared = (n - 1) * expm1(z * z / (n - 1.5));
	double half_drift = sqrt(t_squared / n) / 2;
	double below = erfc(-half_drift / M_SQRT2) / 2;
	double density = exp(-half_drift * half_drift / 2) / sqrt(2 * M_PI);
	return fmin(2 * half_drift * (below - 0.5) / (half_drift * below + density), 1);
}

/* The chance of a first miss at that look, for one at `level` that follows one at `earlier_level`. */
static double cost_of_look(size_t pairs, double z, double level, double earlier_level)
{
	return level - earlier_level * (1 - share_of_new_misses(pairs, z));
}

/* The chance of a miss in the looks after `first` pairs and up to `last`, at that full level. */
static double cost_of_looks(size_t first, size_t last, double level)
{
	double z = normal_quantile(level);
	double cost = 0;
	double earlier_level = 0;
	for (size_t pairs = first < DESIGN_MIN_PAIRS ? DESIGN_MIN_PAIRS : first + 1; pairs <= last; pairs++) {
		cost += cost_of_look(pairs, z, level * weight_of(pairs), earlier_level);
		earlier_level = level * weight_of(pairs);
	}
	return cost;
}

static double early_level(const struct design_stage *stage, size_t first, double alpha)
{
	double early_alpha = alpha * (stage->is_fixed ? FIXED_EARLY_SHARE : EARLY_SHARE);
	size_t last =
		stage->horizon > first + DESIGN_AMPLE_PAIRS ? stage->horizon : first + DESIGN_AMPLE_PAIRS;
	double level = early_alpha;
	for (int step = 0; step < LEVEL_STEPS; step++)
		level *= early_alpha / cost_of_looks(first, last, level);
	return level;
}

/* A stage leaves the reserve alone while there is more, and afterwards takes most of what is left. */
static double alpha_of_stage(double left, double alpha)
{
	return fmax(left - RESERVED_SHARE * alpha, LATER_SHARE * left);
}

/* The last look takes all that the stage has not spent, and gets the misses that it shares for nothing. */
static double last_level(size_t first, size_t pairs, double level, double alpha)
{
	double earlier_level = pairs > first + 1 ? level * weight_of(pairs - 1) : 0;
	double shared = -cost_of_look(pairs, normal_quantile(level), 0, earlier_level);
	return alpha - cost_of_looks(first, pairs - 1, level) + shared;
}

double design_level(const struct design *design, size_t pairs, double alpha)
{
	double left = alpha;
	for (size_t i = 0; i < design->stage_count && pairs >= DESIGN_MIN_PAIRS; i++) {
		const struct design_stage *stage = &design->stages[i];
		size_t first = stage->earlier_pairs;
		double stage_alpha = alpha_of_stage(left, alpha);
		double level = early_level(stage, first, stage_alpha);
		bool is_current =
			!stage->is_dropped && (i + 1 == design->stage_count || pairs <= stage->last_look);
		if (is_current && pairs > stage->horizon)
			return 0;
		if (is_current && stage->has_ended)
			return last_level(first, pairs, level, stage_alpha);
		if (is_current)
			return level * weight_of(pairs);
		left -= stage->has_ended ? stage_alpha : cost_of_looks(first, stage->last_look, level);
	}
	return 0;
}

static double half_width_at(double level, double deviation, size_t pairs)
{
	double multiplier = pairs < DESIGN_MIN_PAIRS ? INFINITY : student_quantile(level, pairs - 1);
	return isinf(multiplier) ? INFINITY : multiplier * deviation / sqrt((double)pairs);
}

double design_half_width(const struct design *design, double deviation, size_t pairs, double alpha)
{
	return half_width_at(design_level(design, pairs, alpha), deviation, pairs);
}

size_t design_pairs_needed(double deviation, double half_width, double alpha)
{
	double level = RESERVED_SHARE * LATER_SHARE * alpha / 2;
	double by_normal = ceil(pow(normal_quantile(level) * deviation / half_width, 2));
	if (!(by_normal < MAX_PAIRS))
		return 0;
	size_t pairs = (size_t)fmax(by_normal, DESIGN_MIN_PAIRS);
	/* With this many, t is as good as normal. */
	while (pairs < 1000 && half_width_at(level, deviation, pairs) >= half_width)
		pairs++;
	return pairs;
}
