/*
 * Finds the change points that repeated series share, by circular binary segmentation. A permutation test
 * shifts the series against each other, which keeps their noise, bursts included, and breaks what they share.
 *
 *     run 1   ___/"""\____     __/\________
 *     run 2   ___/"""\____     ________/\__
 *             two cuts         none: each burst is in one run alone
 */
#pragma once

#include <stddef.h>

enum {
	CHANGE_POINTS_MAX = 32
};

/* Each row is a series. NaN stands for a missing value. */
struct series_table {
	const double *values;
	size_t rows, columns;
};

/* Fills `cuts` with the columns at which a new level begins, rising, and returns how many. */
size_t change_points_find(const struct series_table *table, size_t cuts[CHANGE_POINTS_MAX]);
