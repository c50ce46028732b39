#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define OWN_MAPPING_BYTES ((size_t)32 << 20)

static void (*give_up)(void) = abort;

void memory_on_exhaustion(void (*end)(void))
{
	give_up = end;
}

void memory_exhausted(void)
{
	fputs("framelab: out of memory\n", stderr);
	give_up();
	abort();
}

static void *require(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
	return require(calloc(MAX(count, 1), size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
	return require(reallocarray(memory, MAX(count, 1), size));
}

void *memory_for_bulk(size_t size)
{
	if (size < HUGE_PAGE_BYTES)
		return memory_resize(NULL, size, 1);
	size = (size + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
	void *memory = require(aligned_alloc(HUGE_PAGE_BYTES, size));
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

/* The C library gives so large a block a mapping of its own. */
void *memory_resize_for_bulk(void *items, size_t count, size_t size)
{
	char *memory = memory_resize(items, count, size);
	size_t offset = (uintptr_t)memory % (size_t)getpagesize();
	if (count * size >= OWN_MAPPING_BYTES)
		madvise(memory - offset, malloc_usable_size(memory) + offset, MADV_HUGEPAGE);
	return memory;
}

void *memory_grow(void *items, size_t count, size_t size)
{
	/* The capacity is implied: the next power of two. */
	if ((count & (count - 1)) == 0)
		items = memory_resize_for_bulk(items, count * 2, size);
	memset((char *)items + count * size, 0, size);
	return items;
}

void memory_free_indirect(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}
