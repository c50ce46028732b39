/* The layers of an input. For input.c and foresight.c alone. */
#pragma once

#include "formats/input.h"

struct size_bounds {
	uint64_t least, most;
};

struct decoder {
	void *(*create)(struct input *below);
	/* Takes bytes from input->below. Returns how many it gave, and 0 only at the end. */
	size_t (*pull)(struct input *input, char *into, size_t room);
	void (*destroy)(void *decoding);
	/*
	 * Bounds on what the rest of `coded` decodes to, found far sooner than by decoding. It may stop once
	 * the least is more than `enough`. NULL for a coding that hardly expands.
	 */
	struct size_bounds (*measure)(struct input *coded, uint64_t enough);
};

struct size_bounds deflate_measure(struct input *coded, uint64_t enough);
struct size_bounds zstd_measure(struct input *coded, uint64_t enough);

/* By enum input_coding. */
extern const struct decoder decoders[];
