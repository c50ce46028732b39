/* Stable sorting by way of indices, for data in columns. Nearly sorted data takes nearly linear time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/spill.h"

/* Whether item `a` must come before item `b`. */
typedef bool order_rule(const void *data, uint32_t a, uint32_t b);

/* The indices from 0 to count - 1 in order, for spill_free(); or NULL if they are in order as they stand. */
uint32_t *order_find(size_t count, order_rule *precedes, const void *data);
/* Puts a column of 4-byte or 8-byte values in that order. Either may be NULL. */
void order_apply(const uint32_t *order, size_t count, void *column, size_t size);

static inline uint32_t order_at(const uint32_t *order, size_t place)
{
	return order ? order[place] : (uint32_t)place;
}
