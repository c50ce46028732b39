/*
 * Makes the options of a run and of its image checks into keys of a scenario, with underscores for hyphens.
 */
#pragma once

#include <jansson.h>

#include "options/options.h"
#include "suite/manifest.h"

void scenario_options_list(struct strings *keys);
/* These two are for a key of that list. `value` is NULL for true. */
bool scenario_option_is_flag(const char *key);
bool scenario_option_take(struct scenario *scenario, const char *key, const char *value, struct error *error);
/* Returns the JSON schema of a manifest, with those keys in it. */
json_t *manifest_schema(void);
