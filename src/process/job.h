/* Runs a command that is not measured, such as a build or git, to its end under a keeper. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

struct job {
	const char *const *words;          /* up to a NULL */
	const char *directory;             /* absolute, or NULL */
	const struct strings *assignments; /* may be NULL */
	int64_t timeout_ns;                /* 0 for none */
	bool is_cleaning_up;               /* it then goes on after the first Ctrl-C */
};

/* Appends the command and its output to the log. The error quotes what seems to be the cause. */
bool job_run(const struct job *job, const char *log_path, struct error *error);
/* Returns the job's standard output without the last line end, or NULL on failure. */
char *job_capture(const struct job *job, struct error *error);
