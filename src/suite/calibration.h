/*
 * Records how far a machine's figures stray between suite runs on one commit. docs/formats.md describes the
 * file.
 */
#pragma once

#include "formats/json/json.h"
#include "model/metrics.h"
#include "model/suite.h"

#define CALIBRATION_NAME "framelab-calibration.json"

enum {
	CALIBRATION_SESSIONS = 10
};

json_t *calibration_create(void);
json_t *calibration_load(const char *path, struct error *error);
/* Whether a suite run with this identity could be added. */
bool calibration_admits(const json_t *calibration, const struct suite_report *report, struct error *error);
/* Puts the suite runs aside, under "voided". */
void calibration_restart(json_t *calibration, const char *reason);
/*
 * Starts anew where the identity is another, and says so in `findings`. Fails on a report that is there
 * already.
 */
bool calibration_add(json_t *calibration, const struct suite_report *report, const char *digest,
                     struct findings *findings, struct error *error);
/* Returns why the calibration does not apply to this machine, or NULL. */
char *calibration_objection(const json_t *calibration, const struct suite_report *identity);
/*
 * Fills in the scenario's bounds and the adapter that they are for, which may be NULL; or returns why it has
 * none.
 */
const char *calibration_bounds(const json_t *calibration, const char *id, const char *definition,
                               struct metrics *bounds, const char **adapter);
