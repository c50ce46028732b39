/*
 * Defines how the SDK's scopes and counters reach the host.
 *
 * Scopes and counters come far faster than frames, so they travel apart: in blocks that threads take from a
 * pool and the host gives back. The lowest free block is taken, so the program touches only as much memory as
 * the host is behind.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
	WIRE_BLOCK_COUNT = 4096, /* 1.6 s at 5 million scopes a second */
	WIRE_BLOCK_WORDS = 4088,
	WIRE_SLOT_BITS = 9,
	WIRE_NAME_SLOTS = 1 << WIRE_SLOT_BITS,
	WIRE_LONGEST_NAME = 1000,
	WIRE_TIME_BITS = 51, /* over a week of ticks; the host knows the rest */
};

enum wire_block_state {
	WIRE_BLOCK_FREE,
	WIRE_BLOCK_TAKEN,
	WIRE_BLOCK_OPEN,
	WIRE_BLOCK_FULL,
	WIRE_BLOCK_LAST, /* full, and its thread has ended */
};

/* An event is a word of kind, slot and time. A slot holds the name that its thread last put there. */
enum wire_event {
	WIRE_NAME = 1, /* its time is the length of the text, which fills the next words */
	WIRE_BEGIN,
	WIRE_END,
	WIRE_INSTANT,
	WIRE_PHASE,
	WIRE_THREAD_NAME,
	WIRE_TRACK, /* for the next duration */
	/* These have one more word. */
	WIRE_COUNTER,     /* a double */
	WIRE_DURATION,    /* nanoseconds */
	WIRE_LABEL_BEGIN, /* what it is on, such as a command buffer: labels nest on that alone */
	WIRE_LABEL_END,
};

struct wire_block {
	_Atomic uint32_t used_words;
	uint32_t writer;   /* a number for the thread that is never used again */
	uint32_t sequence; /* among its blocks, from 0 */
	uint32_t follows_loss;
	int32_t pid, tid;
	char thread_name[16];
	char process_name[24];
	uint64_t words[WIRE_BLOCK_WORDS];
};

struct wire_events {
	uint32_t uses_ticks; /* otherwise times are CLOCK_MONOTONIC */
	_Atomic uint32_t writer_count;
	_Atomic uint64_t lost;
	_Atomic uint32_t states[WIRE_BLOCK_COUNT];
	_Alignas(4096) struct wire_block blocks[WIRE_BLOCK_COUNT];
};

#define WIRE_TIME_MASK ((UINT64_C(1) << WIRE_TIME_BITS) - 1)

static inline uint64_t wire_event(enum wire_event kind, uint32_t slot, uint64_t time)
{
	return (uint64_t)kind << (WIRE_SLOT_BITS + WIRE_TIME_BITS) | (uint64_t)slot << WIRE_TIME_BITS |
	       (time & WIRE_TIME_MASK);
}

/* The processor's own counter, which costs less than half of a clock read. */
static inline uint64_t wire_ticks(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	uint64_t ticks = 0;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#else
	return 0;
#endif
}
