/* Compares two PNG files. */
#pragma once

#include "base/error.h"
#include "model/image.h"

/*
 * Fills in the counts. Where the sizes agree, *picture is left as the diff picture, which the caller
 * finishes: always, or with `only_if_different` only if some pixel differs. `picture` may be NULL.
 */
bool image_files_compare(const char *reference, const char *candidate, const struct image_rules *rules,
                         struct image_diff *diff, struct image *picture, bool only_if_different,
                         struct error *error);
/* Makes the file's folder too. */
bool image_files_save(const char *path, const struct image *picture, struct error *error);
