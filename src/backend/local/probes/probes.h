/* The probes and experiments of one run. */
#pragma once

#include "backend/local/program.h"
#include "backend/local/timeline.h"
#include "host/perf/perf.h"
#include "model/findings.h"

struct probes {
	struct program *program;
	struct timeline *timeline;

	struct perf perf;
	struct profile profile;
	struct findings refusals; /* of the kernel */
	int64_t next_reading_ns;
};

/* Just before the launch. Adds to the program's environment. */
bool probes_begin(struct probes *probes, struct strings *environment, struct error *error);
/* The longest that the run may wait before probes_step(). */
int64_t probes_timeout_ns(const struct probes *probes);
void probes_step(struct probes *probes);
/* Once the processes have gone and the trace is sealed. Writes the folded stacks. */
bool probes_measure(struct probes *probes, struct error *error);
/* Fine for zeroed storage. */
void probes_finish(struct probes *probes);
