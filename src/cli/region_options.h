/* The options that pin a run's clock, and that name places in it. */
#pragma once

#include "cli/options.h"
#include "run/spec.h"

/* For a struct run_options. */
extern const struct option pin_options[], region_options[];

/* After parsing. */
bool region_options_complete(struct run_options *options, struct error *error);
void region_options_finish(struct run_options *options);
