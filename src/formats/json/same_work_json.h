/* A comparison's "images" and "invariants". Each is left out where it is empty. */
#pragma once

#include "formats/json/json.h"
#include "model/comparison.h"

void json_put_same_work(json_t *document, const struct comparison *comparison);
/* After the arms. */
bool json_get_same_work(const json_t *document, struct comparison *comparison, struct error *error);
