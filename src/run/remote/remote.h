/* A run that an agent makes on another machine. For run/ alone. Nothing that the agent sends is trusted. */
#pragma once

#include "analyze/frames/queue_depth.h"
#include "base/error.h"
#include "stats/clock_fit.h"

struct run;
struct remote;

bool remote_start(struct run *run, struct error *error);
bool remote_turn(struct run *run, struct turn_size size, int64_t deadline_ns, struct error *error);
/* Fetches the files, and makes the result of them. */
bool remote_conclude(struct run *run, struct clock_fit *clock, struct error *error);
void remote_destroy(struct remote *remote);
