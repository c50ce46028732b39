/* Describes the passes, draws and dispatches of the inspected frame in the notes of wire/notes.h. */
#pragma once

#include "inject/passes/shaders.h"

enum {
	MAX_THUMBNAILS = 200
};

/* A field that does not fit is left out. */
struct fields {
	size_t length;
	char bytes[4096];
};

static inline bool inspect_is_on(void)
{
	return tally_probing->probes & WIRE_PROBE_INSPECT;
}

/* How many frames come before the inspected one: 0 during it, and less afterwards. */
static inline int64_t inspect_frames_left(void)
{
	if (!inspect_is_on())
		return -1;
	return (int64_t)(passes_notes->inspected_frame - tally_probing->presents - 1);
}

void fields_add(struct fields *fields, const char *key, const char *text);
void fields_add_number(struct fields *fields, const char *key, int64_t number);
/* Adds the label, or without one a text such as "buffer 12". The same object is not added twice. */
void fields_add_object(struct fields *fields, const char *key, const char *label, uint64_t number);

/* Adds the work's size, where that is known. */
void fields_add_work(struct fields *fields, struct gpu_work work, bool is_dispatch);

/* Returns the pass's number. A window's size is not part of its target, so it is given here, or is 0. */
uint32_t inspect_add_pass(const struct pass *pass, uint32_t width, uint32_t height, uint32_t samples);
/* Returns the note, whose samples can be filled in later, or NULL. */
struct wire_note *inspect_add_work(uint32_t pass, bool is_dispatch, const char *fields, size_t length);

/* A picture to make a thumbnail of. */
struct thumbnail_source {
	uint32_t width, height;
	enum wire_thumbnail_kind kind;
	void (*read)(const void *self, uint32_t x, uint32_t y, float color[3]); /* y counts from the top */
	const void *self;
};

/* A thumbnail has every so many of the columns and the rows, from the first on. */
uint32_t inspect_thumbnail_step(uint32_t width, uint32_t height);
/* Returns false once the frame has had its share of thumbnails. */
bool inspect_wants_thumbnail(void);
void inspect_add_thumbnail(uint32_t pass, const struct thumbnail_source *source);
