/*
 * Writes and reads a comparison's "explanation", and a sweep's "knobs", "counters" and "rows". An empty one
 * is left out.
 */
#pragma once

#include "formats/json/json.h"
#include "model/comparison.h"

void json_put_sweep(json_t *document, const struct comparison *comparison);
/* Call this after the arms have been read. */
bool json_get_sweep(const json_t *document, struct comparison *comparison, struct error *error);
