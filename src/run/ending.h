/* Decides when measuring begins and when a run is over, from the frames and the backend's status. */
#pragma once

#include "run/play.h"

struct ending_rule {
	struct backend_context context;
	struct backend *backend;
	struct play *play;
	bool is_measuring; /* what --start-when waits for has come */
	uint64_t seen_presents;
	/* On the run's own clock. */
	int64_t first_frame_ns, last_frame_ns, ended_ns;
	size_t leftover_count;
};

/* Returns the limit that the backend is to start with. */
struct frame_limit ending_init(struct ending_rule *rule, struct backend *backend, struct play *play);
/* After each dispatch: sets the recording's ending, if the run is over. At `deadline_ns` it is abandoned. */
void ending_check(struct ending_rule *rule, int64_t deadline_ns);
/* After the backend has looked at the window. */
void ending_check_start(struct ending_rule *rule);
/* Whether there has been a frame, or where only a window is watched, a picture. */
bool ending_has_shown(const struct ending_rule *rule);
/* For a run that nobody waits for any longer. */
void ending_abandon(struct ending_rule *rule);
/* What --start-when has waited for in vain, or NULL. */
const char *ending_unmet_start(const struct ending_rule *rule);
