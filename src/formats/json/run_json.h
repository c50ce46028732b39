/* Writes and reads run.json, which docs/formats.md describes. */
#pragma once

#include "formats/json/json.h"
#include "model/result_kinds.h"
#include "model/run.h"

/* The numbers of the measured frames. They become a frame span once the frames have been read. */
struct measured_range {
	uint64_t first, last;
	uint64_t count; /* without those that are never measured; 0 where unknown */
};

json_t *run_to_json(const struct run_result *result);
/*
 * Gives the stored result, and as much of its recording as run.json has. It reads no frames, and sets no
 * frame span. Both need finishing even after a failure.
 */
bool run_from_json(const json_t *document, struct recording *recording, struct run_result *result,
                   struct measured_range *range, struct error *error);

/* The keys that run.json and recording.json share. */
void json_put_run_facts(json_t *document, const struct run_result *result);
bool json_get_run_facts(const json_t *document, struct recording *recording, struct measured_range *range,
                        struct error *error);
