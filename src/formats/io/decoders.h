/* Declares the decoders that an input stacks on its file. Only input.c uses them. */
#pragma once

#include "formats/io/input.h"

struct decoder {
	void *(*create)(struct input *below);
	/* Takes bytes from input->below. Returns how many it gave, and 0 only at the end. */
	size_t (*pull)(struct input *input, char *into, size_t room);
	void (*destroy)(void *decoding);
};

/* The table is indexed by enum input_coding. */
extern const struct decoder decoders[];
