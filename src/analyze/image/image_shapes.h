/* Finds the shapes that differing pixels form: anti-aliased edges, regions and solid blocks. */
#pragma once

#include "model/image.h"

/* Marks the differing pixels that are anti-aliasing, and returns how many. */
uint64_t shapes_forgive_edges(const struct image *reference, const struct image *candidate,
                              struct image *states);
/* Sets the bounds, the boxes and the largest block. */
void shapes_describe(const struct image *states, struct image_diff *diff);
