/* Writes a run's recording and result to its folder, and reads them back. */
#pragma once

#include "analyze/analysis.h"
#include "formats/json/json.h"

/* A result with the recording that it borrows from. The storage must stay where it is. */
struct loaded_run {
	struct recording recording;
	struct run_result result;
	bool is_as_stored; /* run.json has all of the result already */
};

bool recording_save(const struct recording *recording, const char *folder, struct error *error);
/* Does nothing without a trace. `findings` may be NULL, and otherwise get a track. */
bool recording_save_trace(struct recording *recording, const struct findings *findings, const char *folder,
                          struct error *error);
bool run_result_save(const struct run_result *result, const char *folder, struct error *error);
/* Saves the recording, the result and the trace. */
bool run_save(struct recording *recording, const struct run_result *result, const char *folder,
              struct error *error);

/* Loads the file at `path` and the CSV files beside it. `recording` needs finishing even after a failure. */
bool recording_load(const char *path, struct recording *recording, struct error *error);
/*
 * From run.json's `document` and the files beside it. A run is analysed anew only where framelab did not
 * finish it, or the options ask for something else. `run` needs finishing even after a failure.
 */
bool run_load(const json_t *document, const char *path, const struct analysis_options *options,
              struct loaded_run *run, struct error *error);
/* Fails unless the options' stream is there. */
bool recording_check_options(const struct recording *recording, const struct analysis_options *options,
                             struct error *error);
/* It is safe to pass NULL. */
void loaded_run_destroy(struct loaded_run *run);
