/* Whatever `report` and `compare` are given: one of framelab's results, or another tool's log. */
#pragma once

#include "formats/logs/log.h"
#include "result/stored.h"

struct source {
	char *path;       /* of the file */
	json_t *document; /* of a result; NULL for a log */
	struct frame_log log;
	struct loaded_run *run; /* once it has been analysed */
};

/* A file, a result folder or "-", by content. It needs finishing in any case. */
bool source_open(struct source *source, const char *path, const struct log_hints *hints, struct error *error);
bool source_is_run(const struct source *source);
/* Of a run or a log, into source->run. */
bool source_analyse(struct source *source, const struct analysis_options *options, struct error *error);
/* The repeats of a benchmark's metrics, once it has been analysed; or NULL. */
const struct summaries *source_repeats(const struct source *source);
void source_finish(struct source *source);
