/* The options of every command that runs a program. */
#pragma once

#include "cli/options.h"
#include "run/spec.h"

/* Both are for a struct run_options. */
extern const struct option launch_options[], length_options[];

struct run_options run_options_default(void);
/* For a struct length. */
option_taker option_warmup;
