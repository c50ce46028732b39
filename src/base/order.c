#include "base/order.h"

#include <stdlib.h>
#include <string.h>

#include "base/long_array.h"
#include "base/memory.h"

struct sorting {
	order_rule *precedes;
	const void *data;
};

/* Equal items keep their order. */
static int compare(const void *left, const void *right, void *self)
{
	const struct sorting *sorting = self;
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;
	if (a < b)
		return sorting->precedes(sorting->data, b, a) ? 1 : -1;
	return sorting->precedes(sorting->data, a, b) ? -1 : a > b;
}

struct order order_find(size_t count, order_rule *precedes, const void *data)
{
	uint32_t next = 1;
	while (next < count && !precedes(data, next, next - 1))
		next++;
	if (next >= count)
		return (struct order){0};
	uint32_t *order = long_array_reserve(NULL, count, sizeof(*order));
	/* Until its place is filled in, each holds the least item from there on. */
	order[count - 1] = (uint32_t)count - 1;
	for (uint32_t i = (uint32_t)count - 1; i-- > 0;)
		order[i] = precedes(data, order[i + 1], i) ? order[i + 1] : i;
	/* A trace is out of order only within each frame, so it falls into short runs that can be sorted
	 * apart. */
	uint32_t first = 0;
	uint32_t greatest = 0;
	for (uint32_t i = 0; i < count; i++) {
		order[i] = i;
		if (!precedes(data, i, greatest))
			greatest = i;
		if (i + 1 < count && precedes(data, order[i + 1], greatest))
			continue;
		qsort_r(order + first, i + 1 - first, sizeof(*order), compare,
		        &(struct sorting){.precedes = precedes, .data = data});
		first = i + 1;
	}
	return (struct order){.indices = order};
}

void order_apply(struct order order, size_t count, void *column, size_t size)
{
	if (!order.indices || !column)
		return;
	char *before = memcpy(long_array_reserve(NULL, count, size), column, count * size);
	for (size_t i = 0; i < count; i++) {
		if (size == 8)
			memcpy((char *)column + i * 8, before + (size_t)order.indices[i] * 8, 8);
		else
			memcpy((char *)column + i * 4, before + (size_t)order.indices[i] * 4, 4);
	}
	long_array_destroy(before);
}

void order_finish(struct order *order)
{
	long_array_destroy(order->indices);
	order->indices = NULL;
}
