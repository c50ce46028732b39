/* Writes and reads diagnosis.json. */
#pragma once

#include "formats/json/json.h"
#include "model/diagnosis.h"
#include "model/result_kinds.h"

json_t *diagnosis_to_json(const struct diagnosis *diagnosis);
/* The diagnosis needs finishing even after a failure. */
bool diagnosis_from_json(const json_t *document, struct diagnosis *diagnosis, struct error *error);
