/* comparison.json; docs/formats.md describes it. */
#pragma once

#include "formats/json/json.h"
#include "model/comparison.h"
#include "model/result_kinds.h"

json_t *comparison_to_json(const struct comparison *comparison);
/* `comparison` needs finishing even after a failure. */
bool comparison_from_json(const json_t *document, struct comparison *comparison, struct error *error);

/* An item of "comparisons". The comparison gives the arms' names. */
json_t *effect_to_json(const struct comparison *comparison, const struct effect *effect);
bool effect_from_json(const json_t *object, const struct comparison *comparison, struct effect *effect,
                      struct error *error);
