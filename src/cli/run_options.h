/* The options of every command that runs a program. */
#pragma once

#include "cli/options.h"
#include "run/spec.h"

/* All are for a struct run_options. */
extern const struct option frame_options[], timing_options[], renderer_options[], validity_options[],
	launch_options[], web_options[], remote_options[], experiment_options[];

#define EXPERIMENT_HELP                                                                                      \
	"Take work away, to see what it costs: no-fragments, one-triangle, no-draws, drop-redundant (GL), "  \
	"no-vsync, or none."

struct run_options run_options_default(void);
/* After parsing: checks the options against each other, and turns on what the metric needs. */
bool run_options_complete(struct run_options *options, struct error *error);
/* Every run must then have the metric, and gets the probe that gives it. */
void run_options_need(struct run_options *options, const char *metric);
void run_options_finish(struct run_options *options);

/* For a struct length, and for an int64_t. */
option_taker option_warmup, option_frame_budget;
