/* The engine of every comparison: warm-up runs, then pairs until the answer is clear. */
#pragma once

#include "experiment/executor.h"
#include "experiment/plan.h"

struct engine_observer {
	/* After the warm-up runs and after each pair, with the chosen metric judged. May be NULL. */
	bool (*on_pair)(void *self, const struct comparison *comparison, struct error *error);
	void *self;
};

/* The comparison as it is before any run. */
void engine_describe(const struct plan *plan, struct comparison *comparison);
/*
 * Fills in the comparison, except for its host and date. Arms that fail are a result, with STOP_FAILED. After
 * an error too, the comparison holds what there is, and needs finishing.
 */
bool engine_run(const struct plan *plan, struct executor executor, struct engine_observer observer,
                struct comparison *comparison, struct error *error);

/*
 * Runs a plan into a folder that exists, and saves the result there. `comparison` needs finishing in any
 * case.
 */
struct comparer {
	bool (*compare)(void *self, const struct plan *plan, const char *folder,
	                struct comparison *comparison, struct error *error);
	void *self;
};
