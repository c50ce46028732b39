/*
 * A short cut for the kind of PNG that screenshots are: 8-bit RGB or RGBA, not interlaced. libspng cannot use
 * libdeflate, which inflates several times as fast as zlib.
 */
#pragma once

#include <string.h>

#include "model/image.h"

enum {
	PNG_CHUNK_FRAME_BYTES = 12 /* its length, type and checksum */
};

struct png_bytes {
	uint8_t *data;
	size_t length;
};

/* Such as the length of a chunk's data, with which it begins. */
static inline size_t png_number(const uint8_t *bytes)
{
	return (size_t)bytes[0] << 24 | (size_t)bytes[1] << 16 | (size_t)bytes[2] << 8 | bytes[3];
}

/* A capital marks a chunk that cannot be passed over. */
static inline bool png_chunk_affects_pixels(const uint8_t *chunk)
{
	return chunk[4] < 'a' || memcmp(chunk + 4, "tRNS", 4) == 0;
}

/*
 * For a file whose header is sound, and an image with its size. Gives up on any other kind and on anything
 * irregular, which libspng then reads or explains.
 */
bool png_decode_quickly(const struct png_bytes *file, struct image *image);
