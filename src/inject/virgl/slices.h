/* Writes the VirGL probe's slices as rows of wire/tallies.h. */
#pragma once

#include <stdbool.h>

#include "inject/tally/tally.h"

struct virgl_subject {
	const char *name;
	_Atomic uint32_t number;
};

static inline bool virgl_is_probed(void)
{
	return tally_shared && tally_probing->probes & WIRE_PROBE_VIRGL;
}

/*
 * Adds a slice from `start`, in ticks, until now, and keeps errno. `content` is the hash of a submit, or of
 * the state that a command has changed to, or 0.
 */
void virgl_add_slice(struct virgl_subject *subject, enum wire_role role, uint64_t start, uint32_t content,
                     bool is_redundant);
/* Hashes a submit's words. The result is never 0, and is the same in the guest and the host. */
uint32_t virgl_content(const void *words, size_t count);
