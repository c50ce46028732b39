/* Chooses and creates the backends of a run. */
#pragma once

#include "backend/backend.h"

/* Creates the first backend that accepts the run, inside each wrapper that does. Returns NULL on error. */
struct backend *backends_create(const struct backend_context *context, struct error *error);
