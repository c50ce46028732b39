/* Writes and reads a suite's report.json, and writes its junit.xml. docs/formats.md describes them. */
#pragma once

#include "formats/json/json.h"
#include "model/result_kinds.h"
#include "model/suite.h"

json_t *suite_to_json(const struct suite_report *report);
/* `report` needs finishing even after a failure. */
bool suite_from_json(const json_t *document, struct suite_report *report, struct error *error);
/* `path` is the file or its folder. If `digest` is not NULL, it gets a digest of the content. */
bool suite_load(const char *path, struct suite_report *report, char **digest, struct error *error);
char *suite_to_junit(const struct suite_report *report);
