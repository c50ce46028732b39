/* What a benchmark says about itself: its status and its score. */
#pragma once

#include "run/spec.h"

/* Reads the program's output at `path`, and adds to the result's metrics and findings. */
bool output_checks(const char *path, const struct output_rules *rules, const struct strings *secrets,
                   struct run_result *result, struct error *error);
