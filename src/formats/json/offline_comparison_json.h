/* What `compare --json` prints. */
#pragma once

#include "formats/json/json.h"
#include "model/offline_comparison.h"

json_t *standing_to_json(const struct standing *standing);
