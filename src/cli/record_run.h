/* Holds what the commands that make one run share: the way from their settings to an exit code. */
#pragma once

#include "cli/output.h"
#include "options/run_options.h"
#include "process/target.h"

struct record_settings {
	struct output_settings output;
	struct run_options run;
	const char *name;
	uint32_t window; /* to be watched, in place of a target */
	/* For an inspection: shows the result in place of the usual report, and returns the exit code. */
	int (*conclude)(const struct record_settings *settings, const struct run_result *result,
	                const char *folder);
};

/* For a struct record_settings. */
extern const struct option naming_options[];

/* Runs the words as a target, or with none watches the window; then prints the result. */
int record_run(struct record_settings *settings, const struct strings *words);
