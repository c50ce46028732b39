#include "inject/virgl/slices.h"

#include <errno.h>
#include <string.h>

static uint32_t number_of(struct virgl_subject *subject, enum wire_role role)
{
	struct wire_subject *entry = NULL;
	uint32_t number = subject->number;
	if (number)
		return number;
	number = tally_new_subject(&entry);
	if (!number)
		return 0;
	memcpy(entry->name, subject->name, strnlen(subject->name, sizeof(entry->name) - 1));
	entry->role = role;
	subject->number = number;
	return number;
}

void virgl_add_slice(struct virgl_subject *subject, enum wire_role role, uint64_t start, uint32_t content,
                     bool is_redundant)
{
	uint64_t ticks = tally_ticks() - start;
	int saved = errno;
	uint32_t number = number_of(subject, role);
	if (number) {
		struct wire_tally *row = tally_new_row(
			number | WIRE_IS_SLICE | (is_redundant ? WIRE_IS_REDUNDANT : 0), tally_epoch());
		row->ticks = ticks;
		row->amount = start;
		row->count = 1 + (uint64_t)content;
	}
	errno = saved;
}

uint32_t virgl_content(const void *words, size_t count)
{
	uint64_t hash = count;
	for (size_t i = 0; i < count; i++) {
		uint32_t word = 0;
		memcpy(&word, (const char *)words + i * sizeof(word), sizeof(word));
		hash = tally_mix(hash, word);
	}
	return (uint32_t)(hash >> 32) | 1;
}
