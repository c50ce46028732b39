/* Makes a picture of what a pass drew, whatever its format was. */
#pragma once

#include "model/image.h"
#include "wire/notes.h"

/* Returns false for a note that is no whole thumbnail. */
bool pass_thumbnail_develop(const struct wire_note *note, struct image *image);
