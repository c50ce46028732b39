/* The probes' tables, under "probes". */
#pragma once

#include "formats/json.h"
#include "model/probes.h"

void json_put_rankings(json_t *object, const struct rankings *rankings);
bool json_get_rankings(const json_t *object, struct rankings *rankings, struct error *error);
/* The rows under `key`, into a sheet that has its columns. */
bool json_get_sheet(const json_t *object, const char *key, struct sheet *sheet, struct error *error);
/* The names of the bits that are set, as an array that is left out where it is empty. */
void json_put_choices(json_t *object, const char *key, unsigned bits, const char *const *names, size_t count);
/* Names that this version does not know are passed over. */
unsigned json_get_choices(const json_t *object, const char *key, const char *const *names, size_t count);
