/* Whatever `report` and `compare` are given: one of framelab's results, or another tool's log. */
#pragma once

#include "formats/logs/log.h"
#include "run/stored.h"

struct source {
	char *path;       /* of the file */
	json_t *document; /* of a result; NULL for a log */
	struct frame_log log;
};

/* A file, a result folder or "-", by content. It needs finishing in any case. */
bool source_open(struct source *source, const char *path, const struct log_hints *hints, struct error *error);
bool source_is_run(const struct source *source);
/* Of a run or a log, into source->log.run. *is_as_stored says whether the document has all of it already. */
bool source_analyse(struct source *source, const struct run_revision *revision, bool *is_as_stored,
                    struct error *error);
/* The repeats of a benchmark's metrics, once it has been analysed; or NULL. */
const struct summaries *source_repeats(const struct source *source);
void source_finish(struct source *source);

/* For source.c alone: picks the log's stream and works its figures out. */
bool import_analyse(struct frame_log *log, const struct run_revision *revision, struct error *error);
