/*
 * Every program is started by a keeper: a small process of its own session that adopts the program's orphans,
 * and ends them all when its socket to framelab closes. So nothing outlives framelab, even after SIGKILL.
 *
 * The keeper gets the program's descriptors 0 to 2, and these two.
 */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

enum {
	KEEPER_SOCKET_FD = 3,
	KEEPER_REQUEST_FD = 4
};

/* Then strings that end in NUL: a path to remove at the end or "", executable, arguments, variables. */
struct keeper_request {
	uint32_t argument_count;
	uint32_t variable_count;
	uint32_t shares_terminal; /* in framelab's session, with the program in its process group */
};

enum keeper_event {
	KEEPER_STARTED,
	KEEPER_FAILED, /* `status` is an errno */
	KEEPER_EXITED, /* the process that was started; `status` as from wait() */
	KEEPER_ORPHAN_KILLED,
	KEEPER_EMPTY, /* no process is left; has the totals */
};

struct keeper_report {
	int32_t event;
	int32_t pid;
	int32_t status;
	int64_t time_ns;
	struct rusage totals;
};
