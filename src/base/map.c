#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static uint64_t load(const char *bytes, size_t length)
{
	uint64_t word = 0;
	memcpy(&word, bytes, length);
	return word;
}

uint64_t hash_bytes(const char *bytes, size_t length)
{
	uint64_t hash = length * UINT64_C(0x9e3779b97f4a7c15);
	if (length < 4) {
		for (size_t i = 0; i < length; i++)
			hash ^= (uint64_t)(unsigned char)bytes[i] << 8 * i;
		return hash_mix(hash);
	}
	if (length < 8)
		return hash_mix(hash ^ (load(bytes, 4) << 32 | load(bytes + length - 4, 4)));
	for (size_t i = 0; i + 8 < length; i += 8) {
		hash = (hash ^ load(bytes + i, 8)) * UINT64_C(0xd6e8feb86659fd93);
		hash ^= hash >> 29;
	}
	return hash_mix(hash ^ load(bytes + length - 8, 8));
}

static struct map_entry *probe(const struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1;
	size_t index = hash_mix(key) & mask;
	while (map->entries[index].is_used && map->entries[index].key != key)
		index = (index + 1) & mask;
	return &map->entries[index];
}

uint32_t map_get(const struct map *map, uint64_t key)
{
	const struct map_entry *entry = map->capacity ? probe(map, key) : NULL;
	return entry && entry->is_used ? entry->value : MAP_ABSENT;
}

static void grow(struct map *map)
{
	struct map larger = {.count = map->count, .capacity = MAX(map->capacity * 2, 16)};
	larger.entries = memory_zeroed(larger.capacity, sizeof(*larger.entries));
	for (size_t i = 0; i < map->capacity; i++) {
		if (map->entries[i].is_used)
			*probe(&larger, map->entries[i].key) = map->entries[i];
	}
	free(map->entries);
	*map = larger;
}

uint32_t *map_slot(struct map *map, uint64_t key)
{
	if (map->count * 4 >= map->capacity * 3)
		grow(map);
	struct map_entry *entry = probe(map, key);
	if (!entry->is_used) {
		*entry = (struct map_entry){.key = key, .value = MAP_ABSENT, .is_used = 1};
		map->count++;
	}
	return &entry->value;
}

uint32_t map_number(struct map *map, uint64_t key)
{
	uint32_t *number = map_slot(map, key);
	if (*number == MAP_ABSENT)
		*number = (uint32_t)map->count - 1;
	return *number;
}

void map_finish(struct map *map)
{
	free(map->entries);
	*map = (struct map){0};
}
