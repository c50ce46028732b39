/* Runs the experiments against the untouched program, and then the probes. */
#pragma once

#include "experiment/engine.h"
#include "experiment/live.h"
#include "model/diagnosis.h"

struct diagnose_observers {
	struct live_observer live;
	struct engine_observer experiment;
};

/* Gives the plan, which has none yet, an arm for each trial. */
bool diagnose_add_arms(struct plan *plan, const char *line, struct error *error);
/* Both results need finishing even after a failure. The comparison has no arms if it was not reached. */
bool diagnose_run(const struct plan *plan, const char *folder, struct diagnose_observers observers,
                  struct diagnosis *diagnosis, struct comparison *comparison, struct error *error);
