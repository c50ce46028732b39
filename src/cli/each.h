/* `ab --each`: one comparison for each file that a glob matches. */
#pragma once

#include "cli/comparing.h"
#include "suite/selection.h"

struct each_settings {
	struct strings globs;
	struct selection_request selection; /* for its shard alone */
	bool skips_screenshots;
};

/* For a struct each_settings. */
extern const struct option each_options[];

/* Refuses the options that mean nothing without --each. */
bool each_check_unused(const struct each_settings *settings, struct error *error);
/* The arms of the plan have {} for the file. Saves and prints the result, and returns the exit code. */
int each_run(struct comparing *comparing, const struct each_settings *settings);
