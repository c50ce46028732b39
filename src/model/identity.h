/* Identifies what ran, and where. Everything in here has been redacted. Strings are NULL where unknown. */
#pragma once

#include <stdint.h>

#include "base/text.h"

struct host_identity {
	char *name;
	char *kernel;
	char *system;
	char *architecture;
	char *cpu;
	int64_t cpu_count;
	int64_t memory_bytes;
};

struct tree_identity {
	char *commit;
	bool dirty;
};

struct identity {
	char *started; /* ISO 8601, UTC */
	struct strings command;
	char *directory;
	struct strings environment; /* NAME=value: what affects graphics, and what the target sets */
	char *executable; /* the one that drew the measured frames, or else the one that was started */
	char *build_id;
	struct host_identity host;
	struct tree_identity source;
};

/* Whether figures from the two belong together. The name is left out, as a CI job gets a new one each time.
 */
bool host_identity_is_same(const struct host_identity *a, const struct host_identity *b);
void host_identity_finish(struct host_identity *host);
void identity_finish(struct identity *identity);
