/* Allocates for the host side. Running out of memory ends framelab; the keepers then end the programs. */
#pragma once

#include <stddef.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Frees a pointer when its variable leaves scope. */
#define AUTO_FREE __attribute__((cleanup(memory_free_indirect)))

/* Appends a zeroed element to an array that only ever grew through this macro, and yields its address. */
#define ARRAY_APPEND(items, count)                                                                           \
	((items) = memory_grow((items), (count), sizeof(__typeof__(*(items)))), &(items)[(count)++])

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void memory_free_indirect(void *pointer_to_pointer);

/* Prints an error, and calls what memory_on_exhaustion() was given, which must not return; or abort(). */
void memory_exhausted(void) __attribute__((noreturn));
void memory_on_exhaustion(void (*end)(void));
