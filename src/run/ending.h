/* Decides when measuring begins and when a run is over, from the frames and the backend's status. */
#pragma once

#include "run/play.h"

struct ending_rule {
	struct backend_context context;
	struct backend *backend;
	struct play *play;
	bool is_measuring; /* what --start-when waits for has come */
	uint64_t seen_presents;
	/* These times are on the run's own clock. */
	int64_t first_frame_ns, last_frame_ns, ended_ns;
	size_t leftover_count;
};

/* Returns the limit that the backend is to start with. */
struct frame_limit ending_init(struct ending_rule *rule, struct backend *backend, struct play *play);
/*
 * Call this after each dispatch. It sets the recording's ending if the run is over, and abandons the run at
 * `deadline_ns`.
 */
void ending_check(struct ending_rule *rule, int64_t deadline_ns);
/* Starts measuring if the start conditions are met. Call this after backend_monitor(). */
void ending_check_start(struct ending_rule *rule);
/* Whether there has been a frame, or where only a window is watched, a picture. */
bool ending_has_shown(const struct ending_rule *rule);
/* Ends a run that its caller no longer waits for. */
void ending_abandon(struct ending_rule *rule);
/* Describes the start condition that was never met, or returns NULL. */
const char *ending_unmet_start(const struct ending_rule *rule);
