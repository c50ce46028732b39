/* Loads the run's recording from the files that an agent has sent. */
#pragma once

#include "backend/remote/connection.h"

/* Loads a recording that the agent has completed. If it cannot be read, the run's own is left as it is. */
bool mirror_load(struct remote *remote, struct error *error);
/* Keeps the frames that arrived before the connection was lost. */
void mirror_salvage(struct remote *remote);
