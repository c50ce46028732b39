/* Writes and reads the probes' tables, which are under "probes". */
#pragma once

#include "formats/json/json.h"
#include "model/probes.h"

void json_put_rankings(json_t *object, const struct rankings *rankings);
bool json_get_rankings(const json_t *object, struct rankings *rankings, struct error *error);
/* Reads the rows under `key` into a table whose columns are already set. */
bool json_get_table(const json_t *object, const char *key, struct table *table, struct error *error);
