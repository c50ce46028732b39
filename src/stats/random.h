/* A small seeded generator for schedules and simulations. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct random {
	uint64_t state; /* the seed */
};

uint64_t random_next(struct random *random);
uint64_t random_below(struct random *random, uint64_t bound);
/* In (0, 1). */
double random_uniform(struct random *random);
/* Fills `order` with 0 to count - 1, shuffled. */
void random_order(struct random *random, size_t *order, size_t count);
