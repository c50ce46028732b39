/* The quantiles of Student's t distribution and of the normal one. Levels are two-sided. */
#pragma once

#include <stddef.h>

/* The t that |T| exceeds with that probability. Infinite without a degree of freedom, or for a level of 0. */
double student_quantile(double level, size_t freedom);
double normal_quantile(double level);
