/*
 * The one table of run options, in groups. Parsing, help, a scenario's keys and their schema, an agent's
 * request and printed command lines all follow from it. To add an option, add its field to struct run_options
 * and its line here.
 */
#pragma once

#include "options/options.h"
#include "options/run_options.h"

/* All are for a struct run_options. A command lists the groups that it takes. */
extern const struct option frame_options[], experiment_options[], inspect_options[], timing_options[],
	pin_options[], region_options[], renderer_options[], validity_options[], launch_options[],
	web_options[], remote_options[];
/* This lists all of those groups, and ends with a zeroed one. */
extern const struct option_group run_option_groups[];

#define EXPERIMENT_HELP                                                                                      \
	"Take work away, to see what it costs: no-fragments, one-triangle, no-draws, drop-redundant (GL), "  \
	"no-vsync, skip-pass=NAME, skip-shader=NAME, or none. A NAME is as --with passes gives it, and "     \
	"ends the list."

/* Adds the words that set whatever differs from the defaults, less the options with a restriction in
 * `left_out`. */
void run_options_print(const struct run_options *options, unsigned left_out, struct strings *words);
/* Reads such words into default options, which then borrow from them. */
bool run_options_parse(const struct strings *words, struct run_options *options, struct error *error);
/* Checks the options against each other, and turns on what the metric needs. Call it after parsing. */
bool run_options_complete(struct run_options *options, struct error *error);
void run_options_finish(struct run_options *options);
