/* Slices of the VirGL probe, as rows of wire/tallies.h. */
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

/* From `start`, in ticks, until now. `content` is of a submit, and otherwise 0. Keeps errno. */
void virgl_add_slice(struct virgl_subject *subject, enum wire_role role, uint64_t start, uint32_t content,
                     bool is_redundant);
/* Never 0. The guest and the host get the same for one submit. */
uint32_t virgl_content(const void *words, size_t count);
