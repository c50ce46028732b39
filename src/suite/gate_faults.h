/* Finds what makes a gated scenario incorrect, whatever its timings. */
#pragma once

#include "suite/gate_checks.h"

/* Returns a sentence that describes the fault, or NULL. `folder` is the comparison's. */
char *gate_find_fault(const struct gate_question *question, const struct comparison *comparison,
                      const char *folder);
