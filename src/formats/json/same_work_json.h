/* Writes and reads a comparison's "images" and "invariants". An empty one is left out. */
#pragma once

#include "formats/json/json.h"
#include "model/comparison.h"

void json_put_same_work(json_t *document, const struct comparison *comparison);
/* Call this after the arms have been read. */
bool json_get_same_work(const json_t *document, struct comparison *comparison, struct error *error);
