/* A run's scopes, counters and phases, and the scopes that explain a comparison. */
#pragma once

#include "model/comparison.h"
#include "report/page.h"

void trace_figures_of_run(struct page *page, const struct metrics *metrics, bool is_verbose);
void trace_figures_of_comparison(struct page *page, const struct comparison *comparison);
