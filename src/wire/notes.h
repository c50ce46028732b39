/*
 * Defines what the probe of passes sends beside its tallies: the shaders' code, and one frame in detail.
 * Notes are only ever appended, and the host reads them when the run is over. They lie in the shared memory's
 * file, after the tallies.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/switching.h"

enum {
	WIRE_NOTE_BYTES = 1 << 28, /* pages cost nothing until touched */
	WIRE_SKIP_NAME_BYTES = 124,
	WIRE_LONGEST_THUMBNAIL_SIDE = 256
};

/* The last three hold fields: strings of the form KEY=VALUE, each ended by a zero. */
enum wire_note_type {
	WIRE_NOTE_UNREADY,
	WIRE_NOTE_CODE,  /* key: its hash. The bytes are GLSL, WGSL or SPIR-V */
	WIRE_NOTE_STAGE, /* key: a shader's hash; value: its code's. The bytes end a file name: frag.spv */
	WIRE_NOTE_THUMBNAIL, /* key: a pass of the inspected frame. The bytes are a struct wire_thumbnail */
	WIRE_NOTE_PASS,      /* key: a number that no other pass has */
	WIRE_NOTE_DRAW,      /* key: its pass; value: 1 more than its samples, or 0 if they are unknown */
	WIRE_NOTE_DISPATCH,  /* key: its pass */
};

/* The value of a draw that wrote samples, where the API does not tell how many. */
#define WIRE_SOME_SAMPLES UINT64_MAX

struct wire_note {
	uint32_t length;
	_Atomic uint32_t type; /* set last */
	uint64_t key, value;
	char bytes[];
};

enum wire_thumbnail_kind {
	WIRE_THUMBNAIL_ENCODED, /* as a display takes it */
	WIRE_THUMBNAIL_LINEAR,
	WIRE_THUMBNAIL_DEPTH /* in the first channel */
};

struct wire_thumbnail {
	uint32_t width, height, kind;
	float pixels[][3]; /* from the top row down */
};

/* Why some of the passes' or the shaders' times are missing. */
enum wire_pass_limit {
	WIRE_LIMIT_NO_TIMER = 1 << 0,
	WIRE_LIMIT_TILER = 1 << 1,
	WIRE_LIMIT_MULTIVIEW = 1 << 2,
	WIRE_LIMIT_SHARED_SECONDARY = 1 << 3,
	WIRE_LIMIT_WEBGPU = 1 << 4,
	WIRE_LIMIT_OWN_TIMER = 1 << 5,
	WIRE_LIMIT_NO_ROOM = 1 << 6,
};

enum wire_skip_kind {
	WIRE_SKIP_NOTHING,
	WIRE_SKIP_PASS,
	WIRE_SKIP_SHADER
};

struct wire_skip {
	uint32_t kind;
	char name[WIRE_SKIP_NAME_BYTES];
};

struct wire_notes {
	/* The host sets these two. */
	uint64_t inspected_frame;                  /* counts presents from 1; 0 for none */
	struct wire_skip skips[WIRE_MAX_SETTINGS]; /* one for each setting of live switching */
	_Atomic uint64_t matched_skips;            /* a bit for each that named a draw or a dispatch */
	_Atomic uint64_t used_bytes;
	_Atomic uint32_t inspected_pass_count;
	_Atomic uint32_t limits;
	char bytes[WIRE_NOTE_BYTES];
};

static inline uint64_t wire_note_size(uint64_t length)
{
	return (sizeof(struct wire_note) + length + 7) / 8 * 8;
}

/* Returns NULL if there is no room. The caller fills the note in, and sets its type last. */
static inline struct wire_note *wire_notes_add(struct wire_notes *notes, uint64_t key, size_t length)
{
	uint64_t size = wire_note_size(length);
	uint64_t offset = atomic_fetch_add(&notes->used_bytes, size);
	if (offset > WIRE_NOTE_BYTES || size > WIRE_NOTE_BYTES - offset)
		return NULL;
	struct wire_note *note = (struct wire_note *)(void *)(notes->bytes + offset);
	note->length = (uint32_t)length;
	note->key = key;
	return note;
}
