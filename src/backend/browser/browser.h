/*
 * The backend for a URL. A script in the page stands in for the injected libraries, and what it reports
 * becomes the same records.
 */
#pragma once

#include "backend/backend.h"

extern const struct backend_kind browser_backend;
