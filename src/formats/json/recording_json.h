/* recording.json: the facts of a run that are not in its CSV files or its trace. docs/formats.md describes
 * it. */
#pragma once

#include "formats/json/run_json.h"

json_t *recording_to_json(const struct recording *recording);
/* The frames, the samples and the window are not read. `recording` needs finishing even after a failure. */
bool recording_from_json(const json_t *document, struct recording *recording, struct measured_range *range,
                         struct error *error);
