/*
 * Reads and writes PNG files. Samples are taken as they are stored: 16-bit ones give their high byte, and no
 * gamma or colour profile is applied.
 */
#pragma once

#include "base/error.h"
#include "model/image.h"

bool png_read(const char *path, struct image *image, struct error *error);
/* Reads two files in parallel. After a failure there is nothing to finish. */
bool png_read_both(const char *const paths[2], struct image images[2], struct error *error);
bool png_write(const char *path, const struct image *image, struct error *error);

/* This stands near the start of every PNG that is written with a palette, as only difference images are. */
#define PNG_DIFF_MARK "framelab image diff"
