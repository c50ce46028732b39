/* Declares the types of the options that name parts of a run. All three share a struct region_rules. */
#pragma once

#include "options/options.h"
#include "options/run_options.h"

#define TYPE_PHASE .take = option_phase, .print = print_phase, .finish = finish_regions
#define TYPE_AROUND .take = option_around, .print = print_around, .finish = finish_regions
#define TYPE_CHECKPOINT .take = option_checkpoint, .print = print_checkpoint, .finish = finish_regions

option_taker option_phase, option_around, option_checkpoint;
option_printer print_phase, print_around, print_checkpoint;
option_finisher finish_regions;

/* Call this after parsing. */
bool region_options_complete(struct run_options *options, struct error *error);
