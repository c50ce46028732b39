/* Checks whether the renderer, the display and the layers are ones to quote figures from. */
#pragma once

#include "base/pattern.h"
#include "model/run.h"

bool renderer_is_software(const char *renderer);
/* Whether it is software that runs in the program itself, and not in another process or machine as VirGL
 * does. */
bool renderer_draws_in_process(const char *renderer);
/* Adds `software_renderer` and `virtual_gpu` where they apply. */
void setup_check_renderer(const struct surface *surface, bool requires_gpu, struct findings *findings);
/* Checks a scenario that requires a GPU, by its renderer and by what its parser observed. */
void setup_check_adapter(struct run_result *result);
/* Adds `wrong_renderer`, unless the renderer or the driver matches. */
void setup_expect_renderer(const struct surface *surface, const struct pattern *expected,
                           struct findings *findings);
/* Adds `debug_layer` for a library that was seen loaded (may be NULL), or a driver's debugging variable. */
void setup_check_debugging(const char *library, const struct strings *environment, struct findings *findings);
/* Adds `remote_display`, unless `reason` is NULL. */
void setup_check_remote(const char *reason, struct findings *findings);
