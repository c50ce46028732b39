/* Implements `framelab agent`, which serves runs to a framelab on another machine. */
#pragma once

#include "backend/remote/link.h"
#include "base/error.h"

/* Serves until the input ends or an interrupt comes. A port stays open for the next host when one goes. */
void agent_serve(int in_fd, int out_fd, bool is_port);
/*
 * Only agent.c calls this. It serves one run in a process of its own, so that the agent answers at once and
 * outlives the run.
 */
void worker_serve(struct link *link, json_t *request, const char *folder);
