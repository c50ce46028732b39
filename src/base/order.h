/* Sorts data in columns by way of indices. It is stable, and nearly linear for nearly sorted data. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finishes an order when its variable leaves scope. */
#define AUTO_ORDER __attribute__((cleanup(order_finish)))

struct order {
	uint32_t *indices; /* NULL where the items are in order as they stand */
};

/* Whether item `a` must come before item `b`. */
typedef bool order_rule(const void *data, uint32_t a, uint32_t b);

struct order order_find(size_t count, order_rule *precedes, const void *data);
/* Puts a column of 4-byte or 8-byte values in that order. It may be NULL. */
void order_apply(struct order order, size_t count, void *column, size_t size);
void order_finish(struct order *order);

static inline uint32_t order_at(struct order order, size_t place)
{
	return order.indices ? order.indices[place] : (uint32_t)place;
}
