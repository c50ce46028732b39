/* Writes and reads a run's "screenshots", "around" and "checkpoints". An empty one is left out. */
#pragma once

#include "formats/json/json.h"
#include "model/captures.h"

void json_put_captures(json_t *object, const struct captures *captures);
bool json_get_captures(const json_t *object, struct captures *captures, struct error *error);
