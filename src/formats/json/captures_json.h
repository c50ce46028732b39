/* A run's "screenshots", "around" and "checkpoints". Each is left out where it is empty. */
#pragma once

#include "formats/json/json.h"
#include "model/captures.h"

void json_put_captures(json_t *object, const struct captures *captures);
bool json_get_captures(const json_t *object, struct captures *captures, struct error *error);
