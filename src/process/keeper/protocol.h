/*
 * This header defines the messages between framelab and a keeper.
 *
 * Every program is started by a keeper: a small process of its own session that adopts the program's orphans,
 * and ends them all when its socket to framelab closes. So nothing outlives framelab, even after SIGKILL.
 * Only Wine's services are left for as long as another Windows program runs.
 *
 * The keeper gets the program's descriptors 0 to 2, and these two.
 */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

enum {
	/* Above those that shells and programs assign by hand, which the program inherits. */
	KEEPER_SOCKET_FD = 197,
	KEEPER_REQUEST_FD = 198
};

/*
 * Strings that end in NUL follow this struct: a path to remove at the end (or ""), the executable, the
 * arguments, the variables and the secrets.
 */
struct keeper_request {
	uint32_t argument_count;
	uint32_t variable_count;
	uint32_t secret_count;
	uint32_t shares_terminal; /* in framelab's session, with the program in its process group */
	uint32_t masks_output;    /* the program's output then passes through the keeper */
	uint32_t reports_stops;
	uint32_t has_own_network;
	rlim_t descriptor_limit; /* the soft one, as it was before framelab raised its own */
};

enum keeper_event {
	KEEPER_STARTED,
	KEEPER_FAILED,     /* `status` is an errno */
	KEEPER_NO_NETWORK, /* likewise */
	KEEPER_EXITED,     /* the process that was started; `status` as from wait() */
	KEEPER_ORPHAN_KILLED,
	KEEPER_STOPPED, /* the process that was started, by a signal */
	KEEPER_EMPTY,   /* no process is left; has the totals */
	KEEPER_STAYS,   /* likewise, but for Wine's services, which the keeper ends when nobody needs them */
};

struct keeper_report {
	int32_t event;
	int32_t pid;
	int32_t status;
	int64_t time_ns;
	struct rusage totals;
};
