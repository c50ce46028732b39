/*
 * Manages a private instance of the kernel's tracer, which records only what is written to its own
 * trace_marker.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

struct tracefs {
	char *instance; /* a path that the program can use too; NULL unless it is open */
	int mount_fd, pipe_fd;
	struct text unread;
};

/* Fails, with a hint, where it is not permitted. */
bool tracefs_init(struct tracefs *tracefs, struct error *why);
/* Hands over each whole line that there is now. Times are on CLOCK_MONOTONIC. */
void tracefs_read(struct tracefs *tracefs, void (*take)(void *self, const char *line, size_t length),
                  void *self);
/* This is safe to call on zeroed storage. */
void tracefs_finish(struct tracefs *tracefs);
/*
 * Finds the number of a tracepoint such as "sched/sched_waking", and the offset of a field such as " pid;".
 */
bool tracefs_find_event(const char *event, const char *field, int64_t *id, int64_t *offset);
