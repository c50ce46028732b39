/* Draws frame times with characters. Each chart needs at least one value, and ends with a newline. */
#pragma once

#include <stddef.h>

/* Each column shows the slowest of its frames, so that no hitch is averaged away. */
char *chart_sparkline(const double *intervals_ns, size_t count, size_t columns);
/* Reorders the values. */
char *chart_histogram(double *intervals_ns, size_t count, size_t columns);

/* A column of a sparkline, from one eighth to eight. */
extern const char *const chart_heights[8];
