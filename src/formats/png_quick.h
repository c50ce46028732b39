/*
 * A short cut for the kind of PNG that screenshots are: 8-bit RGB or RGBA, not interlaced. libspng cannot use
 * libdeflate, which inflates several times as fast as zlib.
 */
#pragma once

#include "model/image.h"

struct png_bytes {
	uint8_t *data;
	size_t length;
};

/*
 * For a file whose header is sound, and an image with its size. Gives up on any other kind and on anything
 * irregular, which libspng then reads or explains.
 */
bool png_decode_quickly(const struct png_bytes *file, struct image *image);
