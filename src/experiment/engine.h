/* The engine of every comparison: warm-up runs, and then pairs until the answer is clear. */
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
 * The same for a comparison of that plan which has been loaded, and which resume_check() accepts. If
 * *has_begun is false afterwards, it got no further than the warm-up runs, and is not to be saved.
 */
bool engine_resume(const struct plan *plan, struct executor executor, struct engine_observer observer,
                   struct comparison *comparison, bool *has_begun, struct error *error);

/*
 * Those two in steps, for a caller that shares its time among several comparisons:
 *
 *     engine_create, engine_warm_up, { engine_step } while the comparison is STOP_UNFINISHED, engine_conclude
 *
 * The comparison comes from engine_describe(), or is one to resume. Such a caller has no budget in its plans,
 * and may conclude at any step: the comparison then ends with STOP_BUDGET, and its intervals hold all the
 * same.
 */
struct engine;
struct engine *engine_create(const struct plan *plan, struct executor executor,
                             struct engine_observer observer, struct comparison *comparison);
bool engine_warm_up(struct engine *engine, struct error *error);
/* Whether a resumed comparison has got past its warm-up runs. Otherwise it is not to be saved. */
bool engine_has_begun(const struct engine *engine);
/* Runs a pair, or a whole block where the schedule has those. */
bool engine_step(struct engine *engine, struct error *error);
/* Destroys the engine. `ok` is false after a step has failed with that error. Returns as engine_run() does.
 */
bool engine_conclude(struct engine *engine, bool ok, struct error *error);

/*
 * Runs a plan into a folder that exists, and saves the result there. `comparison` needs finishing in any
 * case.
 */
struct comparer {
	bool (*compare)(void *self, const struct plan *plan, const char *folder,
	                struct comparison *comparison, struct error *error);
	void *self;
};
