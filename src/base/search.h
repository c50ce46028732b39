/* Does a binary search in arrays that are sorted by a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How many of the items have that int64_t member at or below `bound`. */
#define COUNT_UP_TO(items, count, member, bound)                                                             \
	search_up_to(items, count, sizeof(*(items)), offsetof(__typeof__(*(items)), member), bound)

static inline size_t search_up_to(const void *items, size_t count, size_t size, size_t offset, int64_t bound)
{
	size_t low = 0;
	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): what is counted is there */
		if (*(const int64_t *)((const char *)items + middle * size + offset) <= bound)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
