/* A window that is watched from outside, with nothing injected: one that exists, or that of a command. */
#pragma once

#include "backend/backend.h"

extern const struct backend_kind window_backend;
