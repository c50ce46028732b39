/* Declares the options of every command that compares images. */
#pragma once

#include "options/options.h"

/* These set the fields of a struct image_rules. */
extern const struct option image_options[];
