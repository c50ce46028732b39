/* Follows the presenting thread's waits through the threads that feed it, as from a render thread to the
 * game's. */
#pragma once

#include "analyze/frames/measured.h"
#include "model/profile.h"

/* Returns the thread at the end of the chain, or NULL if the presenting thread is not seen to wait for
 * another. */
const struct profiled_thread *wait_chain_find_upstream(const struct profile *profile,
                                                       const struct measured *measured);
