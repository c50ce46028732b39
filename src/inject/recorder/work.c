#include "inject/recorder/work.h"

enum {
	/* Further threads share these, and may then lose a count now and then. */
	COUNTER_COUNT = 64
};

THREAD_LOCAL struct work_counter *work_own_counter;

static struct work_counter counters[COUNTER_COUNT];
static _Atomic uint32_t claims;

struct work_counter *work_claim_counter(void)
{
	return &counters[claims++ % COUNTER_COUNT];
}

struct wire_work work_read(void)
{
	struct wire_work sum = {0};
	uint32_t claimed = atomic_load_explicit(&claims, memory_order_relaxed);
	for (uint32_t i = 0; i < claimed && i < COUNTER_COUNT; i++) {
		sum.draws += atomic_load_explicit(&counters[i].draws, memory_order_relaxed);
		sum.vertices += atomic_load_explicit(&counters[i].vertices, memory_order_relaxed);
		sum.texels += atomic_load_explicit(&counters[i].texels, memory_order_relaxed);
	}
	return sum;
}
