/* Keeps one launch's saves, settings and ports from the next: --home and --own-network. */
#pragma once

#include "backend/local/program.h"
#include "process/scratch.h"

/* Call it once the channel is open, and before that is named in the environment. It may make the scratch
 * folder. */
bool isolation_prepare(struct scratch *scratch, struct program *program, struct strings *environment,
                       struct error *error);
