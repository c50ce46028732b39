/* Tells whether a server is up, from the sockets that its processes hold. */
#pragma once

#include "base/process_tree.h"

/* Whether one of the processes listens on a Unix or TCP socket. */
bool listeners_among(const struct pids *processes);
