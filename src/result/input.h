/* Whatever `report` and `compare` are given: one of framelab's results, or another tool's log. */
#pragma once

#include "formats/logs/log.h"
#include "result/stored.h"

struct result_input {
	char *path;       /* of the file */
	json_t *document; /* of a result; NULL for a log */
	struct frame_log log;
	struct loaded_run *run; /* once it has been analysed */
};

/* A file, a result folder or "-", by content. It needs finishing in any case. */
bool result_input_open(struct result_input *source, const char *path, const struct log_hints *hints,
                       struct error *error);
bool result_input_is_run(const struct result_input *source);
/* Of a run or a log, into source->run. */
bool result_input_analyse(struct result_input *source, const struct analysis_options *options,
                          struct error *error);
/* The repeats of a benchmark's metrics, once it has been analysed; or NULL. */
const struct summaries *result_input_repeats(const struct result_input *source);
void result_input_finish(struct result_input *source);
