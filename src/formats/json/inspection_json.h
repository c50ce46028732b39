/* inspection.json */
#pragma once

#include "formats/json/json.h"
#include "model/inspection.h"

json_t *inspection_to_json(const struct inspection *inspection);
/* `inspection` needs finishing even after a failure. */
bool inspection_from_json(const json_t *document, struct inspection *inspection, struct error *error);
