#include "backend/local/probes/pass_thumbnail.h"

#include <math.h>

#include "base/memory.h"

/* The depths that were drawn to are spread over the greys from black to this, so that what is clear stands
 * out. */
#define LIGHTEST_DEPTH 0.85

struct range {
	double low, high;
};

/* Without the two ends, one of which the buffer was cleared to. */
static struct range find_depth_range(const struct wire_thumbnail *thumbnail, size_t count)
{
	struct range range = {.low = 1, .high = 0};
	for (size_t i = 0; i < count; i++) {
		double depth = thumbnail->pixels[i][0];
		if (depth > 0 && depth < 1) {
			range.low = fmin(range.low, depth);
			range.high = fmax(range.high, depth);
		}
	}
	return range;
}

static double to_display(enum wire_thumbnail_kind kind, double value, struct range depths)
{
	if (kind == WIRE_THUMBNAIL_LINEAR)
		return value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
	if (kind != WIRE_THUMBNAIL_DEPTH || !(value > 0 && value < 1))
		return value;
	if (depths.high <= depths.low)
		return LIGHTEST_DEPTH / 2;
	return (value - depths.low) / (depths.high - depths.low) * LIGHTEST_DEPTH;
}

bool pass_thumbnail_develop(const struct wire_note *note, struct image *image)
{
	const struct wire_thumbnail *thumbnail = (const struct wire_thumbnail *)(const void *)note->bytes;
	if (note->length < sizeof(*thumbnail))
		return false;
	uint32_t width = thumbnail->width;
	uint32_t height = thumbnail->height;
	size_t count = (size_t)width * height;
	if (width - 1 >= WIRE_LONGEST_THUMBNAIL_SIDE || height - 1 >= WIRE_LONGEST_THUMBNAIL_SIDE)
		return false;
	if (note->length < sizeof(*thumbnail) + count * sizeof(thumbnail->pixels[0]))
		return false;
	struct range depths = find_depth_range(thumbnail, count);
	*image = (struct image){.width = width, .height = height, .bytes = memory_resize(NULL, count, 4)};
	for (size_t i = 0; i < count; i++) {
		for (size_t channel = 0; channel < 3; channel++) {
			double value = to_display(thumbnail->kind, thumbnail->pixels[i][channel], depths);
			image->bytes[i * 4 + channel] = (uint8_t)lround(UINT8_MAX * fmin(fmax(value, 0), 1));
		}
		image->bytes[i * 4 + 3] = UINT8_MAX;
	}
	return true;
}
