/* Wraps the backend of a run that is made elsewhere, or that a VM or a render server serves. A second backend
 * records this machine's side in the folder local/: the --beside command, or only the host. */
#pragma once

#include "backend/backend.h"

extern const struct backend_kind beside_backend;
