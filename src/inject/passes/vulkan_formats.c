#include "inject/passes/vulkan_formats.h"

#include <string.h>

enum {
	SMALL_EXPONENT_BITS = 5,
	SMALL_EXPONENT_BIAS = 15
};

/* Halves, and the floats of 10 and 11 bits, without their sign. */
static float from_small_float(uint32_t value, unsigned bits)
{
	unsigned mantissa_bits = bits - SMALL_EXPONENT_BITS;
	uint32_t exponent = value >> mantissa_bits & ((1U << SMALL_EXPONENT_BITS) - 1);
	float fraction = (float)(value & ((1U << mantissa_bits) - 1)) / (float)(1U << mantissa_bits);
	float scaled = exponent ? (1 + fraction) * (float)(1U << exponent) : fraction * 2;
	return scaled / (1 << SMALL_EXPONENT_BIAS);
}

static float from_channel(enum numeric_format numeric, uint32_t value, unsigned bits)
{
	uint32_t max = UINT32_MAX >> (32 - bits);
	uint32_t sign = 1U << (bits - 1);
	float single = 0;
	if (numeric == NUMERIC_UNORM)
		return (float)value / (float)max;
	if (numeric == NUMERIC_SNORM)
		return (float)(value ^ sign) / (float)max;
	if (numeric == NUMERIC_UFLOAT)
		return from_small_float(value, bits);
	if (bits < 32)
		return value & sign ? 0 : from_small_float(value, bits - 1);
	memcpy(&single, &value, sizeof(single));
	return single;
}

void vulkan_format_read(const struct vulkan_format *format, const uint8_t *texel, float color[3])
{
	for (size_t i = 0; i < 3; i++) {
		unsigned shift = format->channels[i].shift;
		unsigned bits = format->channels[i].bits;
		uint64_t word = 0;
		color[i] = 0;
		if (bits == 0)
			continue;
		memcpy(&word, texel + shift / 8, (shift % 8 + bits + 7) / 8);
		color[i] = from_channel(format->numeric,
		                        (uint32_t)(word >> shift % 8) & UINT32_MAX >> (32 - bits), bits);
	}
}
