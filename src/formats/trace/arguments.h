/* A slice's arguments as valid JSON, whatever liberties their file took. */
#pragma once

#include <jansson.h>

#include "model/trace.h"

/* An object, or NULL if it has none. A value that is not JSON, such as NaN, becomes a string. */
json_t *arguments_parse(const struct detail *detail);
