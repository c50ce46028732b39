/* The options of every command that compares images. */
#pragma once

#include "options/options.h"

/* For a struct image_rules. */
extern const struct option image_options[];
