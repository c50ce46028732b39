#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void *memory_grow(void *items, size_t count, size_t size)
{
	/* The capacity is implied: the next power of two. */
	if ((count & (count - 1)) == 0)
		items = memory_resize(items, count * 2, size);
	memset((char *)items + count * size, 0, size);
	return items;
}

void memory_free_indirect(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}
