/*
 * For --explain: interleaves the arms once more under the probe of passes, and ranks the changes of their
 * passes and shaders. For the files of experiment/ alone.
 */
#pragma once

#include "experiment/schedules.h"

bool explain_passes(struct scheduler *scheduler, struct length length, struct error *error);
