/* The probes' tables, under "probes". */
#pragma once

#include "formats/json/json.h"
#include "model/probes.h"

void json_put_rankings(json_t *object, const struct rankings *rankings);
bool json_get_rankings(const json_t *object, struct rankings *rankings, struct error *error);
/* The rows under `key`, into a sheet that has its columns. */
bool json_get_sheet(const json_t *object, const char *key, struct sheet *sheet, struct error *error);
