/* Holds what every command that compares arms shares: its options, and the way from a plan to an exit code.
 */
#pragma once

#include "cli/output.h"
#include "experiment/engine.h"

struct comparing {
	struct plan plan;
	struct output_settings output;
	const json_t *resumed;  /* the stored result, with --resume */
	unsigned failures;      /* a bit for each choice of --fail-on */
	bool picks_screenshots; /* the plan is given one later */
};

/* For a struct comparing. */
extern const struct option verdict_options[], lockstep_options[];

struct comparing comparing_default(void);
/* Runs the plan, whose arms have been added, saves and prints the result, and returns the exit code. */
int comparing_run(struct comparing *comparing);
/* Does the part of comparing_run() that comes before anything runs. */
bool comparing_prepare(struct comparing *comparing, struct error *error);
/* Claims the folder, and saves a result there that `report` opens if framelab gets no further. */
bool comparing_claim(const struct comparing *comparing, struct result_folder *folder, struct error *error);
/* Does the part of comparing_run() that comes after the folder has been claimed. */
int comparing_run_into(const struct comparing *comparing, const char *folder);
/* The first choice of --fail-on that the comparison meets, or NULL. */
const char *comparing_failed_check(const struct comparing *comparing, const struct comparison *comparison);
void comparing_seed(struct plan *plan);
/* For commands that make several comparisons. */
struct comparer comparing_comparer(struct comparing *comparing);
void comparing_finish(struct comparing *comparing);

#define KEEP_VSYNC_OPTION(offset)                                                                            \
	{                                                                                                    \
		"keep-vsync", NULL, option_flag, offset,                                                     \
			"Compare frame times under the program's own cap. By default, arms that sit on one " \
			"are compared by their cost."                                                        \
	}
