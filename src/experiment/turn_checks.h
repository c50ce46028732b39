/*
 * Lockstep's check on itself. Each pair gives the change between the arms in the measured frames, and again
 * with the discarded frames counted, in a long turn and in an uninterrupted stretch. For the files of
 * experiment/ alone.
 */
#pragma once

#include "experiment/executor.h"

enum agreement {
	AGREEMENT_HOLDS,
	AGREEMENT_DOUBTFUL, /* more pairs are needed to tell */
	AGREEMENT_BROKEN
};

struct check_result {
	enum agreement agreement;
	enum turn_check check;  /* the one that agrees least */
	double measured, other; /* the two changes */
};

/* Leaves out a value that is not finite. */
void running_sum_add(struct running_sum *sum, double value);
/* The standard error of the mean, of two values or more. */
double running_sum_error(const struct running_sum *sum);
void turn_checks_add(struct turn_checks *checks, const struct turn_sums *baseline,
                     const struct turn_sums *arm);
struct check_result turn_checks_judge(const struct turn_checks *checks, double threshold,
                                      bool has_long_turns);

/* To follow "but … showed". */
extern const char *const turn_check_names[CHECK_COUNT];
extern const char *const block_check_names[CHECK_COUNT];
