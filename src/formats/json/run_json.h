/* run.json; docs/formats.md describes it. */
#pragma once

#include "formats/json/json.h"
#include "model/result_kinds.h"
#include "model/run.h"

/* Which frames were measured, by number. It becomes a window once the frames have been read. */
struct measured_range {
	uint64_t first, last;
};

json_t *run_to_json(const struct run_result *result);
/* All but the frames and the window. `result` needs finishing even after a failure. */
bool run_from_json(const json_t *document, struct run_result *result, struct measured_range *range,
                   struct error *error);
