/* What a benchmark says about itself: its status and its score. */
#pragma once

#include "run/output.h"
#include "run/spec.h"

/* Reads the program's output at `path`, and adds to the result's metrics and findings. */
bool output_checks(const struct output *output, const struct output_rules *rules, struct run_result *result,
                   struct error *error);
