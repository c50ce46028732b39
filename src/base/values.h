/* A list of numbers that may be as long as a run, such as all frame times. It takes little memory however
 * long it is. */
#pragma once

#include <stddef.h>

/* Finishes such a list when its variable leaves scope. */
#define AUTO_VALUES __attribute__((cleanup(values_finish)))

struct values {
	double *items;
	size_t count;
};

/* The items are not set. Such a list cannot be added to. */
struct values values_create(size_t count);
struct values values_copy(const double *items, size_t count);
/* The list must have begun as zeroed storage. */
void values_add(struct values *values, double value);
void values_finish(struct values *values);
