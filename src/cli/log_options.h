/* Declares the options of the commands that read a log or a stored run. */
#pragma once

#include "options/options.h"
#include "result/input.h"

/* For a struct log_hints, and for a struct analysis_options. */
extern const struct option hint_options[], revision_options[];
