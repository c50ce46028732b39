/*
 * What the probe of passes has in common for GL and Vulkan: whether it is on, the notes, and the experiments
 * that skip a pass or a shader. A set of skips has a bit for each of those in wire/notes.h.
 */
#pragma once

#include "inject/calls/calls.h"

enum {
	LABEL_BYTES = 64
};

/* What one call asks for. */
struct gpu_work {
	uint64_t count;    /* of draws or dispatches */
	uint64_t elements; /* of all of them together, in one instance: vertices or workgroups */
	uint64_t instances;
	bool has_size; /* an indirect call has none */
};

extern struct wire_notes *passes_notes; /* NULL unless passes are followed */

void passes_attach(void);

static inline bool passes_are_followed(void)
{
	return passes_notes != NULL;
}

static inline bool passes_are_counted(void)
{
	return tally_probing->probes & WIRE_PROBE_PASSES;
}

/* An inspection slows the frames down, so it times nothing. */
static inline bool passes_are_timed(void)
{
	return passes_are_counted() && !(tally_probing->probes & WIRE_PROBE_INSPECT);
}

static inline void passes_note_limit(enum wire_pass_limit limit)
{
	if (!(passes_notes->limits & limit))
		passes_notes->limits |= limit;
}

/* Whether the frame under way also gets a timestamp wherever its shader changes. */
bool passes_split_frame(void);
/* Whether the GPU renders in tiles, so that the draws of a pass do not run one after another. */
bool passes_renderer_is_tiler(const char *renderer);

/* The skips whose name is these two texts together, begins with them, or ends with them. */
uint64_t skips_named(enum wire_skip_kind kind, const char *text, const char *more);
uint64_t skips_beginning(const char *text, const char *more);
uint64_t skips_ending(const char *text, const char *more);
/* Call this for each draw, with the skips that name it. Returns whether it is to be left out now. */
bool skips_apply(uint64_t skips);

/* Copies a label whose length is given as GL does it: a negative one means that it ends with a zero. */
void label_copy(char label[LABEL_BYTES], const char *text, int64_t length);
uint64_t text_hash(uint64_t hash, const char *text);

/* Makes room for `more` items in an array that has `count`. Returns false without memory, and tells the host.
 */
bool array_reserve(void *items, size_t *capacity, size_t count, size_t more, size_t size);
#define ARRAY_RESERVE(array, more)                                                                           \
	array_reserve((void *)&(array).items, &(array).capacity, (array).count, more,                        \
	              sizeof(__typeof__(*(array).items)))
