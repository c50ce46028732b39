/* Whether the program kept drawing the same thing in the same place, where it could be seen. */
#pragma once

#include "analyze/period.h"
#include "model/run.h"

/* `renderer_changed` and `resolution_changed`, from the program's own descriptions. */
void view_check_surfaces(struct run_result *result);
/* The same two, where the run differs from an earlier one of its arm. */
void view_check_same(const struct surface *surface, const struct surface *earlier, struct findings *into);
/* From the window's samples, and window/black_share where there is one. */
void view_check_window(struct run_result *result, struct period period);
