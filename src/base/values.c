#include "base/values.h"

#include <string.h>

#include "base/long_array.h"

struct values values_create(size_t count)
{
	return (struct values){.items = long_array_reserve(NULL, count, sizeof(double)), .count = count};
}

struct values values_copy(const double *items, size_t count)
{
	struct values copy = values_create(count);
	memcpy(copy.items, items, count * sizeof(*items));
	return copy;
}

void values_add(struct values *values, double value)
{
	*LONG_ARRAY_APPEND(values->items, values->count) = value;
}

void values_finish(struct values *values)
{
	long_array_destroy(values->items);
	*values = (struct values){0};
}
