/* Names Vulkan's formats, and reads their texels. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum numeric_format {
	NUMERIC_OTHER, /* not read */
	NUMERIC_UNORM,
	NUMERIC_SNORM,
	NUMERIC_SFLOAT,
	NUMERIC_UFLOAT
};

struct vulkan_format {
	const char *name;
	bool has_depth, has_stencil;
	/* These describe the color or the depth, as a copy to a buffer lays it out. */
	enum numeric_format numeric;
	uint8_t texel_bytes;
	struct {
		uint8_t shift, bits;
	} channels[3];
};

/* Generated from the registry. Returns NULL for the format of an extension. */
const struct vulkan_format *vulkan_format_of(int32_t format);
void vulkan_format_read(const struct vulkan_format *format, const uint8_t *texel, float color[3]);
