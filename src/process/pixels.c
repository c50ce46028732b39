#include "process/pixels.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

static uint8_t field(uint64_t pixel, unsigned shift, unsigned bits)
{
	uint32_t max = (1U << bits) - 1;
	return (uint8_t)(((pixel >> shift & max) * UINT8_MAX + max / 2) / max);
}

/* Converts a linear half-precision value to sRGB. What is brighter than white becomes white. */
static uint8_t from_half(uint64_t pixel, unsigned shift)
{
	static uint8_t table[0x8000];
	for (int half = table[0x7fff] ? 0x8000 : 0; half < 0x8000; half++) {
		int exponent = half >> 10;
		double value = fmin(ldexp((half & 0x3ff) + (exponent ? 0x400 : 0), MAX(exponent, 1) - 25), 1);
		double encoded = value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
		table[half] = (uint8_t)lround(UINT8_MAX * encoded);
	}
	return pixel >> shift & 0x8000 ? 0 : table[pixel >> shift & 0x7fff];
}

static void convert(enum wire_pixels format, uint64_t pixel, uint8_t *to)
{
	bool is_blue_first = format == WIRE_BGRA8 || format == WIRE_BGR10 || format == WIRE_BGR565;
	for (unsigned channel = 0; channel < 3; channel++) {
		uint8_t *place = &to[is_blue_first ? 2 - channel : channel];
		if (format == WIRE_RGBA8 || format == WIRE_BGRA8)
			*place = (uint8_t)(pixel >> channel * 8);
		else if (format == WIRE_BGR565)
			*place = field(pixel, channel == 2 ? 11 : channel * 5, channel == 1 ? 6 : 5);
		else if (format == WIRE_RGBA_HALF)
			*place = from_half(pixel, channel * 16);
		else
			*place = field(pixel, channel * 10, 10);
	}
	/* Windows are opaque, and programs leave anything in their alpha. */
	to[3] = UINT8_MAX;
}

void pixels_convert_row(enum wire_pixels format, const uint8_t *from, uint32_t width, uint8_t *to)
{
	size_t size = wire_pixel_bytes(format);
	for (size_t x = 0; x < width; x++) {
		uint64_t pixel = 0;
		for (size_t i = 0; i < size; i++)
			pixel |= (uint64_t)from[x * size + i] << i * 8;
		convert(format, pixel, to + x * 4);
	}
}

bool pixels_read(const struct channel *channel, const struct wire_picture *picture, struct image *image)
{
	bool has_valid_size = picture->width - 1 < WIRE_LONGEST_PICTURE_SIDE &&
	                      picture->height - 1 < WIRE_LONGEST_PICTURE_SIDE;
	if (picture->pixels >= WIRE_PIXELS_COUNT || !has_valid_size ||
	    picture->offset > WIRE_PICTURE_ROOM_BYTES)
		return false;
	size_t stride = (size_t)picture->width * wire_pixel_bytes(picture->pixels);
	AUTO_FREE uint8_t *row = memory_zeroed(stride, 1);
	*image = (struct image){.width = picture->width, .height = picture->height};
	image->bytes = memory_resize(NULL, image_pixels(image), 4);
	for (size_t y = 0; y < image->height; y++) {
		size_t place = picture->offset + (picture->is_bottom_up ? image->height - 1 - y : y) * stride;
		if (pread(channel->fd, row, stride, (off_t)(WIRE_PICTURES_OFFSET + place)) !=
		    (ssize_t)stride) {
			image_finish(image);
			return false;
		}
		pixels_convert_row(picture->pixels, row, image->width, image->bytes + y * image->width * 4);
	}
	return true;
}
