/* workloads.json, and the same as JUnit XML; docs/drivers.md describes them. */
#pragma once

#include "formats/json/json.h"
#include "model/workloads.h"

json_t *workloads_to_json(const struct workloads *workloads);
/* `workloads` needs finishing even after a failure. */
bool workloads_from_json(const json_t *document, struct workloads *workloads, struct error *error);
char *workloads_to_junit(const struct workloads *workloads);
