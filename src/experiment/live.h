/* The executor that runs real programs, each into a folder under runs/. */
#pragma once

#include "experiment/executor.h"
#include "experiment/plan.h"

struct live_observer {
	/* Several times a second while a program runs. `stream` may be NULL, and so may the function. */
	void (*on_progress)(void *self, const struct launch *launch, const struct stream *stream);
	void (*on_fixture)(void *self, size_t arm, enum fixture fixture);
	void *self;
};

/* The plan and the folder must outlive it. */
struct executor live_create(const struct plan *plan, const char *folder, struct live_observer observer);
/* For a plan with `known_warmup`: takes over what an earlier executor learnt of the first arm in that run. */
void live_adopt_warmup(struct executor executor, struct executor earlier);
/*
 * For executors with as many arms that take turns: `to`, which has no displays, gets those of `from`. What
 * the fixtures of `from` left running is ended.
 */
void live_hand_over(struct executor from, struct executor to);
/* Ends the displays, and what the fixtures left running. */
void live_destroy(struct executor executor);
