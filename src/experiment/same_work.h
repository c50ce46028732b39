/* Whether the arms did the same work: their screenshots, and the figures that must agree. */
#pragma once

#include "experiment/plan.h"

/* `folder` is the comparison's. The diff pictures go into it. */
bool same_work_compare_images(const struct plan *plan, const char *folder, struct comparison *comparison,
                              struct error *error);
void same_work_check_invariants(const struct plan *plan, struct comparison *comparison);
