#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/secrets.h"

enum {
	BLOCK_BYTES = 1 << 16
};

/* Where two strings have one hash, the later takes the next key. Leaves *key at the string's. */
static uint32_t search(const struct names *names, const char *bytes, size_t length, uint64_t *key)
{
	for (*key = hash_bytes(bytes, length);; ++*key) {
		uint32_t number = map_get(&names->by_hash, *key);
		if (number == MAP_ABSENT || (names->items[number - 1].length == length &&
		                             memcmp(names->items[number - 1].text, bytes, length) == 0))
			return number;
	}
}

uint32_t names_add(struct names *names, const char *bytes, size_t length)
{
	uint64_t key = 0;
	uint32_t number = length ? search(names, bytes, length, &key) : 0;
	if (number != MAP_ABSENT)
		return number;
	if (length >= names->room_bytes) {
		names->room_bytes = MAX(length + 1, (size_t)BLOCK_BYTES);
		names->room = memory_zeroed(names->room_bytes, 1);
		strings_add_owned(&names->blocks, names->room);
	}
	memcpy(names->room, bytes, length);
	*ARRAY_APPEND(names->items, names->stored) = (struct name){.text = names->room, .length = length};
	names->room += length + 1;
	names->room_bytes -= length + 1;
	number = (uint32_t)names->stored;
	*map_slot(&names->by_hash, key) = number;
	return number;
}

uint32_t names_add_string(struct names *names, const char *string)
{
	return string ? names_add(names, string, strlen(string)) : 0;
}

uint32_t names_find(const struct names *names, const char *string)
{
	uint64_t key = 0;
	return *string ? search(names, string, strlen(string), &key) : 0;
}

void names_mask_secrets(struct names *names)
{
	for (size_t i = 0, count = names->stored; secrets_list()->count > 0 && i < count; i++) {
		AUTO_FREE char *masked = secrets_mask(names->items[i].text);
		if (strcmp(masked, names->items[i].text) == 0)
			continue;
		uint32_t number = names_add_string(names, masked);
		names->items[i] = names->items[number - 1];
	}
}

void names_finish(struct names *names)
{
	free(names->items);
	map_finish(&names->by_hash);
	strings_finish(&names->blocks);
	*names = (struct names){0};
}
