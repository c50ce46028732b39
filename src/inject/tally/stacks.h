/* Takes call stacks, and numbers each distinct one as a subject of the tallies. */
#pragma once

#include "inject/tally/tally.h"

/* Set while framelab's own code runs, whose allocations and locks are not the program's. */
extern THREAD_LOCAL bool stacks_is_busy;

/* The subject for the stack from `caller` outwards, or 0. */
uint32_t stacks_subject(enum wire_role role, const void *caller);
