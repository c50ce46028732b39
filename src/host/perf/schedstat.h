/* How long each thread has run, and waited for a processor. Needs no privileges. */
#pragma once

#include "base/process_tree.h"
#include "model/profile.h"

/* Appends a reading to each thread of these processes. */
void schedstat_read(const struct pids *processes, struct profile *profile);
