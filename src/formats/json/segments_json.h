/* Writes and reads the "segments" of a run or a comparison. They are left out where there are none. */
#pragma once

#include "formats/json/json.h"
#include "model/segments.h"

void json_put_segments(json_t *object, const struct segments *segments);
bool json_get_segments(const json_t *object, struct segments *segments, struct error *error);
/* These two carry a scene's start in an agent's request. */
json_t *scene_start_to_json(const struct scene_start *start);
bool scene_start_from_json(const json_t *object, struct scene_start *start, struct error *error);
