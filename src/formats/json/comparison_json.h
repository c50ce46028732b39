/* comparison.json; docs/formats.md describes it. */
#pragma once

#include "formats/json/json.h"
#include "model/comparison.h"
#include "model/result_kinds.h"

json_t *comparison_to_json(const struct comparison *comparison);
/* `comparison` needs finishing even after a failure. */
bool comparison_from_json(const json_t *document, struct comparison *comparison, struct error *error);
