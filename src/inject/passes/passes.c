#include "inject/passes/passes.h"

#include <errno.h>
#include <string.h>

#include "inject/field.h"
#include "wire/attach.h"

enum {
	FRAMES_PER_SPLIT = 4
};

enum match {
	MATCH_WHOLE,
	MATCH_BEGINNING,
	MATCH_ENDING
};

struct wire_notes *passes_notes;

__attribute__((constructor)) void passes_attach(void)
{
	static atomic_flag has_tried = ATOMIC_FLAG_INIT;
	if (atomic_flag_test_and_set(&has_tried))
		return;
	tally_attach();
	if (!tally_shared || !(tally_probing->probes & WIRE_PROBE_NAMES))
		return;
	int saved = errno;
	passes_notes = wire_attach_at(WIRE_NOTES_OFFSET, sizeof(*passes_notes));
	if (!passes_notes)
		tally_shared->is_full = true;
	errno = saved;
}

/* The choice is irregular, because programs do some things in every second or fourth frame. */
bool passes_split_frame(void)
{
	return (tally_mix(tally_mix(0, tally_epoch()), 0) >> 32) % FRAMES_PER_SPLIT == 0;
}

bool passes_renderer_is_tiler(const char *renderer)
{
	static const char *const tilers[] = {"Mali",  "Immortalis", "Adreno", "Turnip",    "PowerVR",
	                                     "Apple", "V3D",        "VC4",    "VideoCore", "Maleoon"};
	for (size_t i = 0; i < sizeof(tilers) / sizeof(tilers[0]); i++) {
		if (strstr(renderer, tilers[i]))
			return true;
	}
	/* Freedreno's names, such as FD630. */
	return strncmp(renderer, "FD", 2) == 0 && renderer[2] >= '0' && renderer[2] <= '9';
}

static uint64_t find_skips(enum wire_skip_kind kind, enum match match, const char *text, const char *more)
{
	char whole[WIRE_SKIP_NAME_BYTES];
	uint64_t skips = 0;
	FIELD_SET(whole, text);
	FIELD_APPEND(whole, more);
	size_t length = strlen(whole);
	for (size_t i = 0; i < WIRE_MAX_SETTINGS; i++) {
		const struct wire_skip *skip = &passes_notes->skips[i];
		size_t skip_length = strnlen(skip->name, sizeof(skip->name));
		if (skip->kind != kind || skip_length < length)
			continue;
		if (match == MATCH_WHOLE && skip_length != length)
			continue;
		size_t offset = match == MATCH_ENDING ? skip_length - length : 0;
		if (memcmp(skip->name + offset, whole, length) == 0)
			skips |= UINT64_C(1) << i;
	}
	return skips;
}

uint64_t skips_named(enum wire_skip_kind kind, const char *text, const char *more)
{
	return find_skips(kind, MATCH_WHOLE, text, more);
}

uint64_t skips_beginning(const char *text, const char *more)
{
	return find_skips(WIRE_SKIP_PASS, MATCH_BEGINNING, text, more);
}

uint64_t skips_ending(const char *text, const char *more)
{
	return find_skips(WIRE_SKIP_PASS, MATCH_ENDING, text, more);
}

bool skips_apply(uint64_t skips)
{
	if (!skips)
		return false;
	if (skips & ~passes_notes->matched_skips)
		passes_notes->matched_skips |= skips;
	uint32_t number = (tally_probing->experiments & WIRE_SKIPS) >> WIRE_SKIP_SHIFT;
	return number > 0 && number <= WIRE_MAX_SETTINGS && skips >> (number - 1) & 1;
}

void label_copy(char label[LABEL_BYTES], const char *text, int64_t length)
{
	size_t limit = length >= 0 && length < LABEL_BYTES ? (size_t)length : LABEL_BYTES;
	size_t kept = text ? strnlen(text, limit) : 0;
	if (kept == LABEL_BYTES) {
		/* The cut goes between two characters of UTF-8. */
		kept--;
		while (kept > 0 && ((unsigned char)text[kept] & 0xc0) == 0x80)
			kept--;
	}
	memset(label, 0, LABEL_BYTES);
	if (kept > 0)
		memcpy(label, text, kept);
}

uint64_t text_hash(uint64_t hash, const char *text)
{
	return calls_hash(tally_mix(hash, 0), text, strlen(text));
}

bool array_reserve(void *items, size_t *capacity, size_t count, size_t more, size_t size)
{
	void **place = items;
	if (count + more <= *capacity)
		return true;
	int saved = errno;
	void *grown = reallocarray(*place, 2 * (count + more), size);
	errno = saved;
	if (!grown) {
		tally_shared->is_full = true;
		return false;
	}
	*place = grown;
	*capacity = 2 * (count + more);
	return true;
}
