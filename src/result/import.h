/* Turns another tool's log, once it has been read, into the result of a run. */
#pragma once

#include "formats/logs/log.h"
#include "result/stored.h"

/* Picks the log's stream and works its figures out. The run takes the log's recording. */
bool import_analyse(struct frame_log *log, const struct analysis_options *options, struct loaded_run *loaded,
                    struct error *error);
