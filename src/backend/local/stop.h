/*
 * Ends a run on this machine: stops its processes, and has each instrument add its readings to the recording.
 */
#pragma once

#include "backend/local/local.h"

bool local_stop(struct backend *backend, struct error *error);
bool local_complete(struct backend *backend, struct error *error);
