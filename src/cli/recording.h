/* What the commands that make one run share: the way from their settings to an exit code. */
#pragma once

#include "cli/output.h"
#include "run/spec.h"

struct recording {
	struct output_settings output;
	struct run_options run;
	const char *name;
	uint32_t window; /* to be watched, in place of a target */
};

/* For a struct recording. */
extern const struct option naming_options[];

/* Runs the words as a target, or with none watches the window; then prints the result. */
int recording_run(struct recording *recording, const struct strings *words);
