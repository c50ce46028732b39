/* Rebuilds the recording of a run that has only its run.json: one of release 0.1, or an unfinished one. */
#pragma once

#include "model/run.h"

/*
 * Sorts the stored metrics and findings into the recording, by their names and codes. Those that an analysis
 * finds again from the frames and the samples are left out. Call it once the samples have been read.
 */
void recording_complete_from_result(struct recording *recording, const struct run_result *stored);
