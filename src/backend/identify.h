/* What ran, and where. */
#pragma once

#include "backend/spec.h"

/*
 * Starts a recording with all that is known before the launch. The secrets in the command, its environment
 * and its scripts become known ones.
 */
void identify_run(struct recording *recording, const struct run_spec *spec);
/* The build id and the git state of the executable that did the work. `directory` and `cache` may be NULL. */
void identify_executable(struct identity *identity, const char *path, const char *directory,
                         struct revision_cache *cache);
void revision_cache_clear(struct revision_cache *cache);
/* ISO 8601, UTC. */
char *identify_now(void);
