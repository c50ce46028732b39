/* A suite's report.json and junit.xml; docs/formats.md describes them. */
#pragma once

#include "formats/json/json.h"
#include "model/result_kinds.h"
#include "model/suite.h"

json_t *suite_to_json(const struct suite_report *report);
/* `report` needs finishing even after a failure. */
bool suite_from_json(const json_t *document, struct suite_report *report, struct error *error);
/* From the file or its folder. `digest`, which may be NULL, gets one of its content. */
bool suite_load(const char *path, struct suite_report *report, char **digest, struct error *error);
char *suite_to_junit(const struct suite_report *report);
