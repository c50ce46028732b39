/* The backend for a run that an agent records on another machine. Nothing that the agent sends is trusted. */
#pragma once

#include "backend/backend.h"

extern const struct backend_kind remote_backend;
