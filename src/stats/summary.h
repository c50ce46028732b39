/* Descriptive statistics. Every function needs at least one value. */
#pragma once

#include <stddef.h>

double summary_mean(const double *values, size_t count);
/* The sample standard deviation; 0 for a single value. */
double summary_deviation(const double *values, size_t count);
void summary_sort(double *values, size_t count);
/* Nearest rank, ⌈p·n⌉. In thousandths, because 0.99 × 100 is not 99 in floating point for every n. */
double summary_percentile(const double *sorted, size_t count, unsigned thousandths);
/* The same for unsorted values, which it reorders. Linear time. */
double summary_select(double *values, size_t count, unsigned thousandths);
/*
 * The value that sorting would put at that index. None before it is then larger, and none after it smaller.
 */
double summary_select_at(double *values, size_t count, size_t index);
/* Several percentiles at once, in rising order. */
void summary_select_all(double *values, size_t count, const unsigned *thousandths, size_t rank_count,
                        double *into);
/* Where a histogram is to end, so that outliers do not squeeze the rest into one bin. Reorders the values. */
double summary_upper_fence(double *values, size_t count);
