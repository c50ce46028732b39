/* Tells the program which passes or shaders to skip, and checks afterwards that it had them. */
#pragma once

#include "backend/local/program.h"

void skips_order(const struct run_options *options, struct wire_notes *notes);
void skips_check(const struct program *program, const struct wire_notes *notes,
                 const struct wire_tallies *tallies);
