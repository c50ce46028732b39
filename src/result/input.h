/* Opens whatever `report` and `compare` are given: one of framelab's results, or another tool's log. */
#pragma once

#include "formats/logs/log.h"
#include "result/stored.h"

struct result_input {
	char *path;       /* of the file */
	json_t *document; /* of a result; NULL for a log */
	struct frame_log log;
	struct loaded_run *run; /* once it has been analysed */
};

/* Opens a file, a result folder or "-", by its content. It needs finishing even after a failure. */
bool result_input_open(struct result_input *opened, const char *path, const struct log_hints *hints,
                       struct error *error);
bool result_input_is_run(const struct result_input *opened);
/* Analyses a run or a log, and stores the result in `run`. */
bool result_input_analyse(struct result_input *opened, const struct analysis_options *options,
                          struct error *error);
/* The repeats of a benchmark's metrics, once it has been analysed; or NULL. */
const struct summaries *result_input_repeats(const struct result_input *opened);
void result_input_finish(struct result_input *opened);
