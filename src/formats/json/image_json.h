/* Writes and reads the JSON of image comparisons. */
#pragma once

#include "formats/json/json.h"
#include "model/image.h"
#include "model/result_kinds.h"

/* Returns `object`. */
json_t *json_put_image_diff(json_t *object, const struct image_diff *diff);
bool json_get_image_diff(const json_t *object, struct image_diff *diff, struct error *error);
/* One pair has its keys at the top. Two folders have the sums there, and the pairs under "images". */
json_t *image_diffs_to_json(const struct image_diff *diffs, size_t count, bool of_folders,
                            const struct image_rules *rules);
