/* Adds to the rows of wire/tallies.h. Allocates nothing and takes no lock. Each library has its own copy. */
#pragma once

#include <stdbool.h>

#include "inject/libc.h"
#include "wire/wire.h"

/* Subjects are numbered as they first come, so a program's calls seldom share a place. */
#ifndef TALLY_SLOTS
#define TALLY_SLOTS 1024
#endif

/* Never NULL: outside framelab, and before this library's constructor, all of it is zero. */
extern struct wire_probing *tally_probing;
extern struct wire_tallies *tally_shared; /* NULL unless a probe is on */
extern THREAD_LOCAL struct wire_tally *tally_places[TALLY_SLOTS];

/* A second call does nothing. */
void tally_attach(void);
/* Never returns NULL: if there is no room, it returns a row that nobody reads. */
struct wire_tally *tally_new_row(uint32_t key, uint32_t epoch);
/* The caller fills the entry in and sets its role last. Returns 0 where there is no room. */
uint32_t tally_new_subject(struct wire_subject **entry);
uint64_t tally_clock_ns(void);

static inline uint32_t tally_epoch(void)
{
	return atomic_load_explicit(&tally_probing->epoch, memory_order_relaxed);
}

/* This thread's row for the frame under way. */
static inline struct wire_tally *tally_row(uint32_t key)
{
	struct wire_tally **place = &tally_places[(key * 2 + !!(key & WIRE_IS_REDUNDANT)) % TALLY_SLOTS];
	uint32_t epoch = tally_epoch();
	if (__builtin_expect(!*place || (*place)->epoch != epoch || (*place)->key != key, 0))
		*place = tally_new_row(key, epoch);
	return *place;
}

static inline void tally_add(uint32_t key, uint64_t count, uint64_t amount)
{
	struct wire_tally *row = tally_row(key);
	row->count += count;
	row->amount += amount;
}

/* Adds to a frame that may be over. */
static inline void tally_add_late(uint32_t key, uint32_t epoch, uint64_t amount)
{
	struct wire_tally *row = tally_new_row(key, epoch);
	row->amount = amount;
	row->count = 1;
}

static inline uint64_t tally_ticks(void)
{
	return __builtin_expect(tally_probing->uses_ticks, 1) ? wire_ticks() : tally_clock_ns();
}

static inline uint64_t tally_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return (hash ^ hash >> 29) + 1;
}
