/* Reads how long each thread has run and has waited for a processor. This needs no privileges. */
#pragma once

#include "base/process_tree.h"
#include "model/profile.h"

/* Appends a reading to each thread of these processes. */
void schedstat_read(const struct pids *processes, struct profile *profile);
