/* From the files that an agent has sent to the run's recording. */
#pragma once

#include "backend/remote/connection.h"

/* For an agent that has completed it. Leaves the recording as it is after a failure. */
bool mirror_load(struct remote *remote, struct error *error);
/* For a lost connection: keeps the frames that have arrived. */
void mirror_salvage(struct remote *remote);
