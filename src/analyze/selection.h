/* Chooses which frames of a recording an analysis measures. */
#pragma once

#include "analyze/analysis.h"

/* Whether the options ask for other frames than the recording chose, or it chose none. */
bool selection_differs(const struct recording *recording, const struct analysis_options *options);
/* Chooses the stream and its frames, for a result that run_result_init() has started. */
void selection_choose(const struct analysis_options *options, struct run_result *result);
