/*
 * Writes and reads recording.json, which has the facts of a run that are not in its CSV files or its trace.
 * docs/formats.md describes it.
 */
#pragma once

#include "formats/json/run_json.h"

json_t *recording_to_json(const struct recording *recording);
/* It reads no frames or samples, and sets no frame span. `recording` always needs finishing. */
bool recording_from_json(const json_t *document, struct recording *recording, struct measured_range *range,
                         struct error *error);
