/* A comparison's "explanation", and a sweep's "knobs", "counters" and "rows". Empty ones are left out. */
#pragma once

#include "formats/json/json.h"
#include "model/comparison.h"

void json_put_sweep(json_t *document, const struct comparison *comparison);
/* After the arms. */
bool json_get_sweep(const json_t *document, struct comparison *comparison, struct error *error);
