/* Chooses which frames of a recording an analysis measures. */
#pragma once

#include "analyze/analysis.h"
#include "base/error.h"

/* Whether the options ask for other frames than the recording chose, or it chose none. */
bool selection_differs(const struct recording *recording, const struct analysis_options *options);
/* Chooses the stream and its frames, for a result that run_result_init() has started. */
void selection_choose(const struct analysis_options *options, struct run_result *result);
/*
 * The frames of the options' range. Time counts as on the page: from the start of the stream's first frame,
 * and in lockstep over the measured frames alone.
 */
struct frame_span selection_find_range(const struct recording *recording, const struct stream *stream,
                                       const struct analysis_options *options);
/* Fails if the options have a range that holds none of the stream's frames. */
bool selection_check_range(const struct recording *recording, const struct analysis_options *options,
                           struct error *error);
