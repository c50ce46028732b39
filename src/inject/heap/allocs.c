/* For --with allocs: counts every allocation, and takes the stack of one in some hundreds. */
#include <malloc.h>
#include <stdlib.h>

#include "inject/tally/stacks.h"

enum {
	/*
	 * This is an average. A thread's rare allocations are all taken, and the gap widens as they come
	 * faster.
	 */
	MAX_GAP = 1024,
	SAMPLES_A_DOUBLING = 4,
	ALWAYS_SAMPLED_BYTES = 1 << 15,
};

void *__libc_calloc(size_t count, size_t size);

static THREAD_LOCAL struct {
	uint64_t random;
	uint32_t gap, left;
	uint32_t samples, sampled_epoch;
	bool is_resolving;
} thread;

/* The gaps are random, so that no period in the program can fall in step with them. */
__attribute__((noinline)) static void sample(size_t size, uint64_t weight, const void *caller)
{
	uint32_t subject = stacks_subject(WIRE_ROLE_ALLOCATING_STACK, caller);
	if (subject)
		tally_add(subject, weight, weight * size);
	if (thread.left > 0)
		return;
	bool is_new_frame = thread.sampled_epoch != tally_epoch();
	thread.sampled_epoch = tally_epoch();
	if (is_new_frame && thread.samples < SAMPLES_A_DOUBLING && thread.gap > 1)
		thread.gap /= 2;
	if (is_new_frame)
		thread.samples = 0;
	thread.samples++;
	if (thread.samples % (2 * SAMPLES_A_DOUBLING) == 0 && thread.gap < MAX_GAP)
		thread.gap = thread.gap ? thread.gap * 2 : 2;
	thread.random = tally_mix(thread.random, (uintptr_t)&thread);
	thread.left = thread.gap > 1 ? (uint32_t)(thread.random >> 32) % (2 * thread.gap - 1) : 0;
}

static inline void *counted(void *memory, size_t size, const void *caller)
{
	if (!memory || !tally_shared || stacks_is_busy)
		return memory;
	tally_add(WIRE_ALLOCATIONS, 1, size);
	if (size >= ALWAYS_SAMPLED_BYTES || thread.left == 0)
		sample(size, size < ALWAYS_SAMPLED_BYTES && thread.gap ? thread.gap : 1, caller);
	else
		thread.left--;
	return memory;
}

EXPORT void *malloc(size_t size)
{
	/*
	 * This must be a tail call, because LeakSanitizer knows the loader's lasting blocks by their caller.
	 */
	if (!tally_shared || stacks_is_busy)
		return NEXT(malloc)(size);
	return counted(NEXT(malloc)(size), size, CALLER);
}

/* Before glibc 2.34, looking a function up calls this. */
EXPORT void *calloc(size_t count, size_t size)
{
	if (thread.is_resolving)
		return __libc_calloc(count, size);
	thread.is_resolving = true;
	__typeof__(&calloc) next = NEXT(calloc);
	thread.is_resolving = false;
	return counted(next(count, size), count * size, CALLER);
}

EXPORT void *realloc(void *memory, size_t size)
{
	return counted(NEXT(realloc)(memory, size), size, CALLER);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
	return counted(NEXT(memalign)(alignment, size), size, CALLER);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
	return counted(NEXT(aligned_alloc)(alignment, size), size, CALLER);
}

EXPORT int posix_memalign(void **memory, size_t alignment, size_t size)
{
	int failure = NEXT(posix_memalign)(memory, alignment, size);
	counted(failure ? NULL : *memory, size, CALLER);
	return failure;
}
