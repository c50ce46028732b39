/* Writes and reads run.json's keys for the pacing and the host's observations. Samples are in CSV files. */
#pragma once

#include "formats/json/json.h"
#include "model/observations.h"
#include "model/pacing.h"

void json_put_observations(json_t *object, const struct observations *seen);
bool json_get_observations(const json_t *object, struct observations *seen, struct error *error);

void json_put_pacing(json_t *object, const struct pacing *pacing);
bool json_get_pacing(const json_t *object, struct pacing *pacing, struct error *error);
