/*
 * A confidence sequence for a mean of unknown variance: intervals that all hold at once, so that one may look
 * after every sample and stop at will. It inverts the t-test's likelihood ratio, mixed over a Gaussian prior
 * on the effect size (mean ÷ standard deviation). docs/method.md has the formula.
 */
#pragma once

#include <stddef.h>

/* Fewer samples say too little about their own spread. */
enum {
	SEQUENCE_MIN_SAMPLES = 5
};

double sequence_half_width(double deviation, size_t count, double alpha);
/* The fewest samples with which the half width falls below `half_width`; 0 if a billion would not do. */
size_t sequence_samples_needed(double deviation, double half_width, double alpha);
