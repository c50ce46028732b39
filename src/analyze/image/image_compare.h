/* Finds the pixels in which two images differ. docs/same-work.md has the rules. */
#pragma once

#include "base/error.h"
#include "model/image.h"

enum pixel_state {
	PIXEL_SAME,
	PIXEL_DIFFERENT,
	PIXEL_MASKED,
	PIXEL_ANTIALIASED,
	PIXEL_STATE_COUNT
};

/* Refuses a mask of another size, a rectangle outside the image, and rules that leave nothing to compare. */
bool image_rules_fit(const struct image_rules *rules, uint32_t width, uint32_t height, struct error *error);
/* Leaves the names and paths alone. `states` gets a byte a pixel, or no bytes where the sizes differ. */
bool image_compare(const struct image *reference, const struct image *candidate,
                   const struct image_rules *rules, struct image_diff *diff, struct image *states,
                   struct error *error);
/* Turns the states into a picture: the reference in pale grey, and the other states in colours. */
void image_paint_states(struct image *states, const struct image *reference);
