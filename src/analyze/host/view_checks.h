/* Checks that the program kept drawing the same thing in the same place, where it could be seen. */
#pragma once

#include "analyze/period.h"
#include "model/run.h"

/* Adds `renderer_changed` and `resolution_changed`, from the program's own descriptions. */
void view_check_surfaces(struct run_result *result);
/* Adds the same two findings if the run differs from an earlier one of its arm. */
void view_check_same(const struct surface *surface, const struct surface *earlier, struct findings *into);
/* Judges the window by its samples, and by window/black_share if that metric is set. */
void view_check_window(struct run_result *result, struct period period);
