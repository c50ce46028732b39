/* The backend that watches a window from outside, with nothing injected: an existing one, or a command's. */
#pragma once

#include "backend/backend.h"

extern const struct backend_kind window_backend;
