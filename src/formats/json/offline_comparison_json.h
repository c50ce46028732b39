/* Builds the document that `compare --json` prints. */
#pragma once

#include "formats/json/json.h"
#include "model/offline_comparison.h"

json_t *offline_comparison_to_json(const struct offline_comparison *offline_comparison);
