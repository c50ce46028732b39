/*
 * The storage inside the containers that grow with the length of a run, such as a stream or a track. It never
 * leaves them. Such arrays are ordinary memory while they are small. Once spill_into() has named a folder, a
 * large one moves to a nameless file there, which the kernel caches only while it has memory to spare. They
 * suit passes and searches, but not hash tables.
 */
#pragma once

#include <stddef.h>

/* As ARRAY_APPEND. */
#define SPILL_APPEND(items, count)                                                                           \
	((items) = spill_grow((items), (count), sizeof(__typeof__(*(items)))), &(items)[(count)++])

/* Where the folder cannot take such files, or its disk is nearly full, arrays stay in memory. */
void spill_into(const char *folder);

void *spill_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
/* `items` may be NULL. What is added is not zeroed. */
void *spill_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void *spill_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* In place of free(), which cannot take them. */
void spill_free(void *items);
