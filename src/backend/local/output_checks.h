/* Checks what a benchmark prints about itself: its status and its score. */
#pragma once

#include "backend/local/output.h"
#include "options/run_options.h"

/* Reads the program's output, and adds to the recording's readings and findings. */
bool output_checks(const struct output *output, const struct output_rules *rules,
                   const struct wire_validation *validation, struct recording *recording,
                   struct error *error);
