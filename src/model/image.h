/* Defines pictures in memory, the rules for comparing two, and what a comparison found. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IMAGE_MAX_PIXELS (UINT64_C(1) << 28)
#define IMAGE_DEFAULT_TOLERANCE 2
#define IMAGE_DEFAULT_FRACTION 0.001

/* Rows from the top, with no gaps. Zeroed storage is no image. */
struct image {
	uint32_t width, height;
	uint8_t *bytes;         /* R, G, B and A; or with a palette, one a pixel */
	const uint8_t *palette; /* 256 times R, G and B; borrowed */
};

struct box {
	uint32_t x, y, width, height;
	uint64_t pixels; /* that differ in it */
};

struct boxes {
	struct box *items;
	size_t count;
};

struct image_rules {
	uint64_t tolerance;
	double max_fraction;
	struct image mask;
	const char *mask_path;
	struct boxes ignored;
	bool ignores_antialiasing;
	uint64_t failing_block; /* the side of a solid square that fails; 0 for none */
};

enum image_outcome {
	IMAGE_MATCH,
	IMAGE_TOO_MANY_PIXELS,
	IMAGE_SOLID_BLOCK,
	IMAGE_OTHER_SIZE,
	IMAGE_NO_REFERENCE,
	IMAGE_NO_CANDIDATE,
	IMAGE_OUTCOME_COUNT
};

struct image_diff {
	char *name;
	char *reference, *candidate, *picture; /* paths, or NULL */
	enum image_outcome outcome;
	uint32_t width, height, candidate_width, candidate_height;
	/* The rest is known only where the pixels were compared. */
	uint64_t different_pixels, compared_pixels, masked_pixels, antialiased_pixels;
	uint32_t largest_difference;
	double mean_difference; /* over the four channels of the compared pixels */
	uint32_t largest_block;
	struct box bounds;
	struct boxes boxes; /* the largest regions, largest first */
	uint64_t region_count;
};

static inline size_t image_pixels(const struct image *image)
{
	return (size_t)image->width * image->height;
}

static inline bool image_diff_has_counts(const struct image_diff *diff)
{
	return diff->outcome < IMAGE_OTHER_SIZE;
}

struct image_rules image_rules_default(void);
void image_rules_finish(struct image_rules *rules);
/* Returns why it failed, or how near it came, such as "12 of 4096 pixels (0.29%) differ". */
char *image_diff_describe(const struct image_diff *diff);
void image_diff_finish(struct image_diff *diff);
void image_finish(struct image *image);

extern const char *const image_outcome_names[IMAGE_OUTCOME_COUNT];
