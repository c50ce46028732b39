/* Builds the document that `history show --json` prints. */
#pragma once

#include "formats/json/json.h"
#include "model/history.h"

json_t *history_to_json(const struct history *history, bool has_points);
