/* Decides what bounds the frame, from the experiments and the probes. docs/diagnose.md has the reasoning. */
#pragma once

#include "model/diagnosis.h"

/* A run with calls, locks and sched. Both are empty where it failed. */
struct probed_run {
	struct metrics metrics;
	struct rankings rankings;
};

struct bound_evidence {
	struct probed_run untouched, one_triangle, no_draws, delayed;
	bool looks_capped; /* by its frame times alone */
	bool is_page;
	double pixels;   /* of the window */
	double gpu_load; /* sampled, or NaN */
};

/* Takes a diagnosis that has its trials, and fills in the shares, the bound, the gain and the advice. */
void bound_judge(const struct bound_evidence *evidence, struct diagnosis *diagnosis);

/* The runs beside `untouched` and `no_draws` that can still change the answer, or that its report shows. */
struct bound_needs {
	bool one_triangle, delayed, stacks;
};

/* Takes a diagnosis that has its trials, and the evidence so far. */
struct bound_needs bound_find_needs(const struct bound_evidence *evidence, const struct diagnosis *diagnosis);
