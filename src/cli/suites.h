/* Holds what the suite commands share: their options, and the way from a manifest to the chosen scenarios. */
#pragma once

#include "cli/output.h"
#include "options/options.h"
#include "suite/workspace.h"

struct suite {
	const char *path;
	struct strings operands;
	struct selection_request request;
	struct build_request build;
	struct manifest manifest;
	struct selection selection;
};

/* For a struct suite. */
extern const struct option manifest_options[], selection_options[], build_options[];

/* Reads the manifest, which may then have problems. */
bool suite_read(struct suite *suite, struct error *error);
/* First parses a command's options into `settings`, which holds the suite. */
bool suite_parse(struct suite *suite, const struct command *command, char **arguments, void *settings,
                 struct error *error);
/* Prints them all, and returns the exit code. */
int suite_print_problems(const struct suite *suite);
/*
 * suite_parse(), and the choice of scenarios. Returns the exit code of a failure, which it has printed, or
 * 0.
 */
int suite_open(struct suite *suite, const struct command *command, char **arguments, void *settings);
/* output_claim(), which also spares the scenarios' references. */
bool suite_claim(const struct suite *suite, const struct output_settings *output, enum result_kind kind,
                 struct result_folder *folder, struct error *error);
/*
 * Removes from a scenario's hints each suggestion to add an option that the manifest gives it already. Call
 * it before saving: a stored report has its command line, but not its manifest.
 */
void suite_trim_hints(const struct suite *suite, const char *id, struct findings *findings);
void suite_finish(struct suite *suite);

/* Takes I/N, for a struct selection_request. */
option_taker option_shard;
