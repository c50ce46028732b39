/* A hash table from 64-bit keys to indices. Zeroed storage is an empty one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAP_ABSENT UINT32_MAX

struct map_entry {
	uint64_t key;
	uint32_t value;
	uint32_t is_used;
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

/* Spreads every bit over the result, and gives each input another. */
static inline uint64_t hash_mix(uint64_t value)
{
	value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
	value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return value ^ value >> 32;
}

/* A key for two values. Different pairs share one with a chance of 2^-64. */
static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
	return hash_mix(first + 1) + second;
}

uint64_t hash_bytes(const char *bytes, size_t length);

uint32_t map_get(const struct map *map, uint64_t key);
/* The key's value, which is MAP_ABSENT for a new key. Valid until the next call. */
uint32_t *map_slot(struct map *map, uint64_t key);
/* Numbers keys from 0 in the order that they are first seen. */
uint32_t map_number(struct map *map, uint64_t key);
void map_finish(struct map *map);
