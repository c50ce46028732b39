/* The probes and experiments of one run. For the files of run/ alone. */
#pragma once

#include "host/perf/perf.h"
#include "model/findings.h"

struct run;

struct probes {
	struct perf perf;
	struct profile profile;
	struct findings refusals; /* of the kernel */
	int64_t next_reading_ns;
};

/* Just before the launch. Adds to the program's environment. */
bool probes_begin(struct run *run, struct strings *environment, struct error *error);
/* The longest that the run may wait before probes_step(). */
int64_t probes_timeout_ns(const struct run *run);
void probes_step(struct run *run);
/* Once the processes have gone and the trace is sealed. Writes the folded stacks. */
bool probes_analyse(struct run *run, struct error *error);
/* Fine for zeroed storage. */
void probes_finish(struct probes *probes);
