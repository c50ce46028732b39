/*
 * The backend for a command on this machine, with framelab's libraries injected. With an empty target, only
 * the host is sampled.
 */
#pragma once

#include "backend/backend.h"

extern const struct backend_kind native_backend;
