/* A straight line through evenly spaced values that a few wild ones, or one burst, cannot move. */
#pragma once

#include <stddef.h>

enum {
	TREND_MAX_VALUES = 32
};

struct trend {
	double start, rise; /* the Theil–Sen line: where it begins, and its change over all the values */
	double tau;      /* Kendall's: 1 if every value is above all before it. Ties count as neither way */
	double strength; /* the rise in standard errors, allowing for neighbours that stray together */
};

/* From 4 values to TREND_MAX_VALUES. */
struct trend trend_fit(const double *values, size_t count);
