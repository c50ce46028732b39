/* The list of backends. */
#pragma once

#include "backend/backend.h"

/* The first source of frames that accepts the run, inside each wrapper that does. NULL after an error. */
struct backend *backends_create(const struct backend_context *context, struct error *error);
