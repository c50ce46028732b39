/* Runs each chosen scenario several times, and collects the results in a report. */
#pragma once

#include "model/run.h"
#include "model/suite.h"
#include "suite/workspace.h"

struct suite_run {
	const struct manifest *manifest;
	const struct selection *selection;
	const struct workspace *workspace; /* built */
	const char *folder;
	uint64_t repetitions;                /* 0: each scenario's own */
	const struct suite_report *baseline; /* may be NULL */
	const char *baseline_folder;         /* with its screenshots; may be NULL */
	void (*on_run)(void *observer, const char *id, const char *stage);
	bool (*on_scenario)(void *observer, const struct suite_report *report, struct error *error);
	void *observer;
};

/*
 * Fills in all that is known before anything runs. Changes to `unseen_file` do not make the working tree
 * dirty. It and `device` may be NULL.
 */
void suite_run_identify(struct suite_report *report, const char *folder, const char *device,
                        const char *unseen_file);
/* A scenario that fails is a result. This fails only where the result cannot be written. */
bool suite_run_execute(const struct suite_run *suite_run, struct suite_report *report, struct error *error);
/* Returns a harmless name that no other id gives. */
char *scenario_file_name(const char *id);
/* Makes a suite run or a gate invalid, unless none has failed. */
void scenarios_note_failures(struct findings *findings, size_t failed, size_t count);

/* The rest is only for the files of this folder. */

/* Links the file into the result folder, or copies it where that fails. Makes missing folders. */
bool suite_run_keep_file(const struct suite_run *suite_run, const char *path, const char *relative,
                         struct error *error);
/* Keeps the first run's screenshots, and adds a finding where a run's are not what they should be. */
bool suite_run_check_pictures(const struct suite_run *suite_run, const struct scenario *scenario,
                              const struct run_result *run, const char *run_folder,
                              const struct suite_report *report, struct scenario_result *result,
                              struct error *error);
