/* What `compare --json` prints. */
#pragma once

#include "formats/json.h"
#include "model/standing.h"

json_t *standing_to_json(const struct standing *standing);
