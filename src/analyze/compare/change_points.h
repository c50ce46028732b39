/*
 * Where repeated series change their level together. It is circular binary segmentation, and each cut is
 * tested by shifting the series against each other: that keeps their noise, bursts included, and breaks what
 * they share.
 */
#pragma once

#include <stddef.h>

enum {
	CHANGE_POINTS_MAX = 32
};

/* A row a series. NaN is a value that is missing. */
struct series_table {
	const double *values;
	size_t rows, columns;
};

/* Fills `cuts` with the columns at which a new level begins, rising, and returns how many. */
size_t change_points_find(const struct series_table *table, size_t cuts[CHANGE_POINTS_MAX]);
