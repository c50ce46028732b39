#include "experiment/turn_checks.h"

#include <math.h>

#include "stats/student.h"

/* Cold caches slow both arms' first frames alike, which makes a change look smaller by about this share of
 * it. */
#define TOLERATED_SHARE 0.15
/* A long turn discards more frames on purpose, because the arms may differ in how they settle. */
#define LONG_SETTLING_FACTOR 2
#define DOUBTFUL_LEVEL 0.05
/*
 * The checks are looked at after every pair, and a false alarm costs all pairs so far. So a departure has to
 * reach 9 standard errors after three pairs, 5 after five, and 3 in the long run.
 */
#define BROKEN_ERRORS 3.0
#define EARLY_ERRORS 6.0

enum {
	MIN_PAIRS = 3,
	MIN_FRAMES = 3
};

const char *const turn_check_names[CHECK_COUNT] = {
	[CHECK_DISCARDED] = "counting the discarded frames too",
	[CHECK_LONG_TURN] = "longer turns",
	[CHECK_STRETCH] = "uninterrupted stretches",
};

const char *const block_check_names[CHECK_COUNT] = {
	[CHECK_DISCARDED] = "counting the discarded frames too",
	[CHECK_LONG_TURN] = "their second halves",
	[CHECK_STRETCH] = "longer ones",
};

static double log_ratio(struct frame_sum baseline, struct frame_sum arm)
{
	if (baseline.frames < MIN_FRAMES || arm.frames < MIN_FRAMES)
		return NAN;
	return log(arm.ns / arm.frames) - log(baseline.ns / baseline.frames);
}

void running_sum_add(struct running_sum *sum, double value)
{
	if (!isfinite(value))
		return;
	sum->count++;
	sum->sum += value;
	sum->squares += value * value;
}

double running_sum_error(const struct running_sum *sum)
{
	double squares = fmax(sum->squares - sum->sum * sum->sum / sum->count, 0);
	return sqrt(squares / (sum->count - 1) / sum->count);
}

static struct frame_sum with_discarded(const struct turn_sums *sums)
{
	struct frame_sum all = sums->settled[TURN_USUAL];
	frame_sum_add(&all, sums->discarded);
	return all;
}

static double departure_of(const struct turn_sums *baseline, const struct turn_sums *arm, enum turn_kind kind)
{
	return log_ratio(baseline->settled[kind], arm->settled[kind]) -
	       log_ratio(baseline->beside[kind], arm->beside[kind]);
}

void turn_checks_add(struct turn_checks *checks, const struct turn_sums *baseline,
                     const struct turn_sums *arm)
{
	double change = log_ratio(baseline->settled[TURN_USUAL], arm->settled[TURN_USUAL]);
	running_sum_add(&checks->change, change);
	running_sum_add(&checks->departures[CHECK_DISCARDED],
	                log_ratio(with_discarded(baseline), with_discarded(arm)) - change);
	running_sum_add(&checks->departures[CHECK_LONG_TURN], departure_of(baseline, arm, TURN_LONG));
	running_sum_add(&checks->departures[CHECK_STRETCH], departure_of(baseline, arm, TURN_STRETCH));
}

static enum agreement agreement_of(const struct running_sum *departures, double tolerance)
{
	double count = departures->count;
	if (count == 0 || fabs(departures->sum / count) <= tolerance)
		return AGREEMENT_HOLDS;
	if (count < MIN_PAIRS)
		return AGREEMENT_DOUBTFUL;
	double mean = departures->sum / count;
	double error = running_sum_error(departures);
	if (fabs(mean) > error * (BROKEN_ERRORS + EARLY_ERRORS / (count - 2)))
		return AGREEMENT_BROKEN;
	/* A few pairs cannot show that a departure is chance, so it stands until there are more. */
	if (count < DESIGN_AMPLE_PAIRS ||
	    fabs(mean) > error * student_quantile(DOUBTFUL_LEVEL, (size_t)count - 1))
		return AGREEMENT_DOUBTFUL;
	return AGREEMENT_HOLDS;
}

struct check_result turn_checks_judge(const struct turn_checks *checks, double threshold, bool has_long_turns)
{
	struct check_result result = {.agreement = AGREEMENT_HOLDS};
	double change = checks->change.sum / fmax(checks->change.count, 1);
	double tolerance = fmax(log1p(threshold), TOLERATED_SHARE * fabs(change));
	for (enum turn_check check = 0; check < CHECK_COUNT; check++) {
		const struct running_sum *departures = &checks->departures[check];
		enum agreement agreement = agreement_of(
			departures,
			tolerance * (check == CHECK_DISCARDED && has_long_turns ? LONG_SETTLING_FACTOR : 1));
		if (agreement > result.agreement)
			result = (struct check_result){
				.agreement = agreement,
				.check = check,
				.measured = expm1(change),
				.other = expm1(change + departures->sum / departures->count)};
	}
	return result;
}
