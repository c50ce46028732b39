/* Reads a picture out of the channel, as opaque 8-bit RGBA. */
#pragma once

#include "model/image.h"
#include "process/channel.h"

void pixels_convert_row(enum wire_pixels format, const uint8_t *from, uint32_t width, uint8_t *to);
/* Fails for a picture whose place, size or format is nonsense. */
bool pixels_read(const struct channel *channel, const struct wire_picture *picture, struct image *image);
