/* PNG files. Samples are taken as they are stored: the high byte of 16, and no gamma or colour profile. */
#pragma once

#include "base/error.h"
#include "model/image.h"

bool png_read(const char *path, struct image *image, struct error *error);
/* Side by side. After a failure there is nothing to finish. */
bool png_read_both(const char *const paths[2], struct image images[2], struct error *error);
bool png_write(const char *path, const struct image *image, struct error *error);

/* Near the start of every picture with a palette, which only those of differences have. */
#define PNG_DIFF_MARK "framelab image diff"
