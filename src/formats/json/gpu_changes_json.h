/* A comparison's "pass_changes" and "shader_changes". */
#pragma once

#include "formats/json/model_json.h"

void json_put_gpu_changes(json_t *document, const struct comparison *comparison);
bool json_get_gpu_changes(const json_t *document, struct comparison *comparison, struct error *error);
