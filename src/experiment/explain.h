/*
 * For --explain: runs each arm under the probes, and ranks what differs. For the files of experiment/ alone.
 */
#pragma once

#include "experiment/schedules.h"

bool explain_run(struct scheduler *scheduler, struct error *error);
