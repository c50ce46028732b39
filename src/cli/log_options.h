/* The options of the commands that read a log or a stored run. */
#pragma once

#include "cli/options.h"
#include "run/source.h"

/* For a struct log_hints, and for a struct run_revision. */
extern const struct option hint_options[], revision_options[];
