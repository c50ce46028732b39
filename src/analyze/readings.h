/* Takes what a recording's instruments worked out into its result, as far as it holds for the measured
 * frames. */
#pragma once

#include "model/run.h"

void readings_take_of_run(struct run_result *result);
/* Where other frames are measured than the recording chose, only the trace can give its figures again. */
void readings_take_of_frames(struct run_result *result, bool is_reselected);
/* Takes what the program printed or traced itself, which counts only in a run that is otherwise valid. */
void readings_take_of_program(struct run_result *result);
