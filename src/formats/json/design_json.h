/* A comparison's "design": how it has spent its error rate, and all else that --resume goes on from. */
#pragma once

#include "formats/json/json.h"
#include "model/comparison.h"

void json_put_design(json_t *document, const struct comparison *comparison);
/* After the arms have been read. A result of release 0.1 has none. */
bool json_get_design(const json_t *document, struct comparison *comparison, struct error *error);
