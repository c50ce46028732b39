/* Interns strings: each is stored once and known by number. 0 is the empty one. Zeroed storage is ready. */
#pragma once

#include "base/map.h"
#include "base/text.h"

struct name {
	const char *text;
	size_t length;
};

struct names {
	struct name *items; /* by number, less one */
	size_t stored;
	struct map by_hash;
	struct strings blocks;
	char *room;
	size_t room_bytes;
};

uint32_t names_add(struct names *names, const char *bytes, size_t length);
/* NULL counts as empty. */
uint32_t names_add_string(struct names *names, const char *string);
/* Returns MAP_ABSENT if the string was never added. */
uint32_t names_find(const struct names *names, const char *string);
/* Masks the known secrets in each. Every number stays. */
void names_mask_secrets(struct names *names);
void names_finish(struct names *names);

/* The text stays where it is until names_finish(). */
static inline const char *names_text(const struct names *names, uint32_t number)
{
	return number ? names->items[number - 1].text : "";
}

/* One more than the highest number. */
static inline size_t names_count(const struct names *names)
{
	return names->stored + 1;
}
