/* Starts and stops a private Weston without a monitor. */
#pragma once

#include "model/screen.h"
#include "process/process.h"
#include "process/scratch.h"

struct compositor {
	struct process process;
	struct scratch folder; /* which only this user can enter */
	char *socket_path;
};

/* Returns once clients can connect. Its output goes to `log_fd`, which has the cause of a failure. */
bool compositor_start(struct compositor *compositor, struct screen screen, int log_fd, struct error *error);
/* This is safe to call on zeroed storage. */
void compositor_finish(struct compositor *compositor);
