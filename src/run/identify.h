/* What ran, and where. */
#pragma once

#include "run/spec.h"

/* What is known before the start. The secrets in the command and the environment become known ones. */
void identify_launch(struct identity *identity, const struct target *target,
                     const struct strings *environment);
/* The build id and the git state of the executable that did the work. `directory` and `cache` may be NULL. */
void identify_executable(struct identity *identity, const char *path, const char *directory,
                         struct source_cache *cache);
void source_cache_clear(struct source_cache *cache);
/* ISO 8601, UTC. */
char *identify_now(void);
