/* Chooses the frame whose picture the arms of a workload are compared by, where the user has named none. */
#pragma once

#include "model/comparison.h"
#include "options/run_options.h"

/* Whether these runs can spare a readback: only figures that are made of single frames leave it out. */
bool default_screenshot_suits(const struct run_options *options);
/* Call it after the warm-up runs. The screenshot never makes a run longer. */
void default_screenshot_pick(const struct comparison *comparison, struct run_options *options);
