/*
 * Writes and reads gate.json and bisect.json, which docs/formats.md describes. What is read needs finishing
 * even after a failure.
 */
#pragma once

#include "formats/json/json.h"
#include "model/bisection.h"
#include "model/result_kinds.h"

json_t *gate_to_json(const struct gate *gate);
bool gate_from_json(const json_t *document, struct gate *gate, struct error *error);
json_t *bisection_to_json(const struct bisection *bisection);
bool bisection_from_json(const json_t *document, struct bisection *bisection, struct error *error);
