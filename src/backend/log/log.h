/*
 * For --frames-from, this wraps a backend and takes the frames from another tool's log that the command left.
 */
#pragma once

#include "backend/backend.h"

extern const struct backend_kind log_backend;
