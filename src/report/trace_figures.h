/* Prints a run's scopes, counters and phases, and the scopes that explain a comparison. */
#pragma once

#include "model/comparison.h"
#include "report/printer.h"

void trace_figures_of_run(struct printer *printer, const struct metrics *metrics, bool is_verbose);
void trace_figures_of_comparison(struct printer *printer, const struct comparison *comparison);
