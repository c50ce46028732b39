#include "analyze/image/image_compare.h"

#include <stdlib.h>
#include <string.h>

#include "analyze/image/image_shapes.h"
#include "base/memory.h"

typedef uint8_t channels __attribute__((vector_size(16)));
typedef uint16_t halves __attribute__((vector_size(16)));
typedef int32_t pixels __attribute__((vector_size(16)));

enum {
	VECTOR_PIXELS = sizeof(channels) / 4,
	BLOCK_PIXELS = 16,
	PALETTE_COLOURS = 256,
	GREYS = 64,
	DARKEST_GREY = 160,
};

struct tally {
	channels largest;
	uint64_t sum, different;
};

static bool exclude(const struct image_rules *rules, struct image *states, uint64_t *masked,
                    struct error *error)
{
	const struct image *mask = &rules->mask;
	size_t count = image_pixels(states);
	if (mask->bytes && (mask->width != states->width || mask->height != states->height))
		return error_set(error, ERROR_INPUT, "the mask %s is %ux%u, and the image %ux%u",
		                 rules->mask_path, mask->width, mask->height, states->width, states->height);
	states->bytes = memory_resize(NULL, count, 1);
	memset(states->bytes, PIXEL_SAME, count);
	for (size_t i = 0; mask->bytes && i < count; i++)
		states->bytes[i] = mask->bytes[i * 4 + 3] ? PIXEL_MASKED : PIXEL_SAME;
	for (size_t i = 0; i < rules->ignored.count; i++) {
		const struct box *box = &rules->ignored.items[i];
		if (box->x >= states->width || box->y >= states->height)
			return error_set(error, ERROR_INPUT,
			                 "--ignore %u,%u,%u,%u lies outside the image, which is %ux%u",
			                 box->x, box->y, box->width, box->height, states->width,
			                 states->height);
		for (size_t y = box->y; y < MIN(box->y + box->height, states->height); y++)
			memset(states->bytes + y * states->width + box->x, PIXEL_MASKED,
			       MIN(box->width, states->width - box->x));
	}
	*masked = 0;
	for (size_t i = 0; (mask->bytes || rules->ignored.count) && i < count; i++)
		*masked += states->bytes[i] == PIXEL_MASKED;
	if (*masked < count)
		return true;
	const char *subject = "the mask covers";
	if (!mask->bytes)
		subject = "--ignore covers";
	else if (rules->ignored.count)
		subject = "the mask and --ignore cover";
	error_set(error, ERROR_INPUT, "%s every pixel, so nothing would be compared", subject);
	if (mask->bytes)
		error_hint(error, "%s has to be transparent where pixels are to be compared",
		           rules->mask_path);
	return false;
}

bool image_rules_fit(const struct image_rules *rules, uint32_t width, uint32_t height, struct error *error)
{
	struct image states = {.width = width, .height = height};
	uint64_t masked = 0;
	bool fits = exclude(rules, &states, &masked, error);
	image_finish(&states);
	return fits;
}

static channels larger(channels a, channels b)
{
	channels is_above = (channels)(a > b);
	return (a & is_above) | (b & ~is_above);
}

static inline channels load(const uint8_t *bytes)
{
	channels loaded;
	memcpy(&loaded, bytes, sizeof(loaded));
	return loaded;
}

static inline bool block_is_equal(const uint8_t *a, const uint8_t *b)
{
	channels any = {0};
	uint64_t words[2];
	for (size_t at = 0; at < BLOCK_PIXELS * 4; at += sizeof(channels))
		any |= load(a + at) ^ load(b + at);
	memcpy(words, &any, sizeof(words));
	return (words[0] | words[1]) == 0;
}

static void compare_block(const uint8_t *a, const uint8_t *b, uint8_t tolerance, uint8_t *states,
                          struct tally *tally)
{
	halves sums = {0};
	pixels different = {0};
	for (size_t at = 0; at < BLOCK_PIXELS; at += VECTOR_PIXELS) {
		channels first = load(a + at * 4);
		channels second = load(b + at * 4);
		channels max = larger(first, second);
		pixels counts =
			(pixels){states[at], states[at + 1], states[at + 2], states[at + 3]} == PIXEL_SAME;
		channels difference = ((max - first) | (max - second)) & (channels)counts;
		pixels is_different = ((pixels)(difference > tolerance) != 0) & PIXEL_DIFFERENT;
		tally->largest = larger(tally->largest, difference);
		sums += ((halves)difference & 0xff) + ((halves)difference >> 8);
		different += is_different;
		for (size_t i = 0; i < VECTOR_PIXELS; i++)
			states[at + i] |= (uint8_t)is_different[i];
	}
	for (size_t i = 0; i < VECTOR_PIXELS; i++) {
		tally->sum += (uint64_t)sums[i] + sums[i + VECTOR_PIXELS];
		tally->different += (uint64_t)different[i];
	}
}

static struct tally compare_pixels(const uint8_t *a, const uint8_t *b, uint8_t tolerance,
                                   struct image *states)
{
	struct tally tally = {0};
	size_t rest = image_pixels(states) % BLOCK_PIXELS;
	size_t whole = image_pixels(states) - rest;
	for (size_t at = 0; at < whole; at += BLOCK_PIXELS) {
		if (!block_is_equal(a + at * 4, b + at * 4))
			compare_block(a + at * 4, b + at * 4, tolerance, states->bytes + at, &tally);
	}
	uint8_t last[3][BLOCK_PIXELS * 4] = {0};
	memcpy(last[0], a + whole * 4, rest * 4);
	memcpy(last[1], b + whole * 4, rest * 4);
	memcpy(last[2], states->bytes + whole, rest);
	compare_block(last[0], last[1], tolerance, last[2], &tally);
	memcpy(states->bytes + whole, last[2], rest);
	return tally;
}

bool image_compare(const struct image *reference, const struct image *candidate,
                   const struct image_rules *rules, struct image_diff *diff, struct image *states,
                   struct error *error)
{
	*states = (struct image){.width = reference->width, .height = reference->height};
	diff->width = reference->width;
	diff->height = reference->height;
	diff->candidate_width = candidate->width;
	diff->candidate_height = candidate->height;
	diff->outcome = IMAGE_OTHER_SIZE;
	bool fits = exclude(rules, states, &diff->masked_pixels, error);
	if (!fits || candidate->width != reference->width || candidate->height != reference->height) {
		image_finish(states);
		return fits;
	}
	struct tally tally =
		compare_pixels(reference->bytes, candidate->bytes, (uint8_t)rules->tolerance, states);
	diff->compared_pixels = image_pixels(states) - diff->masked_pixels;
	diff->mean_difference = (double)tally.sum / (double)(diff->compared_pixels * 4);
	for (size_t i = 0; i < sizeof(channels); i++)
		diff->largest_difference = MAX(diff->largest_difference, tally.largest[i]);
	if (rules->ignores_antialiasing)
		diff->antialiased_pixels = shapes_forgive_edges(reference, candidate, states);
	diff->different_pixels = tally.different - diff->antialiased_pixels;
	if (diff->different_pixels > 0)
		shapes_describe(states, diff);
	if ((double)diff->different_pixels / (double)diff->compared_pixels > rules->max_fraction)
		diff->outcome = IMAGE_TOO_MANY_PIXELS;
	else if (rules->failing_block && diff->largest_block >= rules->failing_block)
		diff->outcome = IMAGE_SOLID_BLOCK;
	else
		diff->outcome = IMAGE_MATCH;
	return true;
}

void image_paint_states(struct image *states, const struct image *reference)
{
	static uint8_t palette[PALETTE_COLOURS][3] = {[PIXEL_DIFFERENT] = {230, 0, 0},
	                                              [PIXEL_MASKED] = {120, 160, 230},
	                                              [PIXEL_ANTIALIASED] = {240, 190, 0}};
	for (int grey = 0; grey < GREYS; grey++)
		memset(palette[PIXEL_STATE_COUNT + grey],
		       DARKEST_GREY + grey * (UINT8_MAX - DARKEST_GREY) / (GREYS - 1), 3);
	for (size_t i = 0, count = image_pixels(states); i < count; i++) {
		const uint8_t *pixel = reference->bytes + i * 4;
		if (states->bytes[i] == PIXEL_SAME)
			states->bytes[i] = (uint8_t)(PIXEL_STATE_COUNT +
			                             (pixel[0] + 2 * pixel[1] + pixel[2]) * GREYS / 1024);
	}
	states->palette = palette[0];
}
