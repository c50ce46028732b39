/* A run's "screenshots", "around" and "checkpoints". Each is left out where it is empty. */
#pragma once

#include "formats/json/json.h"
#include "model/captures.h"

void json_put_moments(json_t *object, const struct moments *moments);
bool json_get_moments(const json_t *object, struct moments *moments, struct error *error);
