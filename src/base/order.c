#include "base/order.h"

#include <string.h>

#include "base/memory.h"

enum {
	SHORT_RUN = 12
};

struct sorting {
	order_rule *precedes;
	const void *data;
	uint32_t *spare;
};

static void insert_each(const struct sorting *sorting, uint32_t *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint32_t item = items[i];
		size_t place = i;
		for (; place > 0 && sorting->precedes(sorting->data, item, items[place - 1]); place--)
			items[place] = items[place - 1];
		items[place] = item;
	}
}

static void merge(const struct sorting *sorting, uint32_t *items, size_t middle, size_t count)
{
	if (!sorting->precedes(sorting->data, items[middle], items[middle - 1]))
		return;
	/* What comes before all of the right part stays where it is. */
	size_t out = 0;
	for (size_t high = middle - 1; out < high;) {
		size_t probe = out + (high - out) / 2;
		if (sorting->precedes(sorting->data, items[middle], items[probe]))
			high = probe;
		else
			out = probe + 1;
	}
	size_t left_count = middle - out;
	size_t right = middle;
	memcpy(sorting->spare, items + out, left_count * sizeof(*items));
	for (size_t left = 0; left < left_count;) {
		bool takes_right =
			right < count && sorting->precedes(sorting->data, items[right], sorting->spare[left]);
		items[out++] = takes_right ? items[right++] : sorting->spare[left++];
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): at most 32 deep */
static void sort(const struct sorting *sorting, uint32_t *items, size_t count)
{
	if (count <= SHORT_RUN) {
		insert_each(sorting, items, count);
		return;
	}
	sort(sorting, items, count / 2);
	sort(sorting, items + count / 2, count - count / 2);
	merge(sorting, items, count / 2, count);
}

uint32_t *order_find(size_t count, order_rule *precedes, const void *data)
{
	uint32_t next = 1;
	while (next < count && !precedes(data, next, next - 1))
		next++;
	if (next >= count)
		return NULL;
	uint32_t *order = spill_resize(NULL, count, sizeof(*order));
	AUTO_SPILL uint32_t *spare = spill_resize(NULL, count / 2, sizeof(*spare));
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	sort(&(struct sorting){precedes, data, spare}, order, count);
	return order;
}

void order_apply(const uint32_t *order, size_t count, void *column, size_t size)
{
	if (!order || !column)
		return;
	AUTO_SPILL char *before = memcpy(spill_resize(NULL, count, size), column, count * size);
	for (size_t i = 0; i < count; i++) {
		if (size == 8)
			memcpy((char *)column + i * 8, before + (size_t)order[i] * 8, 8);
		else
			memcpy((char *)column + i * 4, before + (size_t)order[i] * 4, 4);
	}
}
