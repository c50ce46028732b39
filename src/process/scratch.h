/* Makes a folder under $TMPDIR that does not outlive framelab, even after SIGKILL. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct scratch {
	char *path; /* absolute; NULL in zeroed storage */
	pid_t janitor;
	int lifeline; /* the janitor removes the folder when this closes */
};

/* The folder's name begins with `prefix`. */
bool scratch_init(struct scratch *scratch, const char *prefix, struct error *error);
/* The same for a folder that will hold a socket, whose path is limited: it goes to /tmp if $TMPDIR is long.
 */
bool scratch_init_short(struct scratch *scratch, const char *prefix, struct error *error);
/* Removes the folder. This is safe to call on zeroed storage. */
void scratch_finish(struct scratch *scratch);
