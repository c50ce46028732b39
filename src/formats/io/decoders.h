/* The layers of an input. For input.c alone. */
#pragma once

#include "formats/io/input.h"

struct decoder {
	void *(*create)(struct input *below);
	/* Takes bytes from input->below. Returns how many it gave, and 0 only at the end. */
	size_t (*pull)(struct input *input, char *into, size_t room);
	void (*destroy)(void *decoding);
};

/* By enum input_coding. */
extern const struct decoder decoders[];
