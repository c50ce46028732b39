/*
 * The container for whatever grows with the length of a run, such as a stream's frames or a track's columns.
 * Its handle points to the first item, so it is indexed like any array, and NULL is an empty one. Memory
 * stays flat however long it gets. It suits passes and searches, but not hash tables.
 */
#pragma once

#include <stddef.h>

/* Appends a zeroed item, and yields its address. The array may move. */
#define LONG_ARRAY_APPEND(items, count)                                                                      \
	((items) = long_array_zero_next((items), (count), sizeof(__typeof__(*(items)))), &(items)[(count)++])

/* Names a folder on whose disk large arrays may be kept. Without one, they stay in memory. */
void long_arrays_use_folder(const char *folder);

/* The items are zeroed. */
void *long_array_create(size_t count, size_t size) __attribute__((returns_nonnull));
/* Makes room for at least `count` items. The array may move, and what is added is not zeroed. */
void *long_array_reserve(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* Only LONG_ARRAY_APPEND calls this. */
void *long_array_zero_next(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void long_array_destroy(void *items);
