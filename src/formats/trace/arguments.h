/* Turns a slice's arguments into valid JSON, even where the trace file's own JSON was not. */
#pragma once

#include <jansson.h>

#include "model/trace.h"

/* An object, or NULL if it has none. A value that is not JSON, such as NaN, becomes a string. */
json_t *arguments_parse(const struct detail *detail);
