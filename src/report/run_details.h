/* The tables of a run's report that go beyond its summary. */
#pragma once

#include "model/run.h"
#include "report/page.h"

void run_details_windows(struct page *page, const struct pacing *pacing, size_t max);
void run_details_worst(struct page *page, const struct pacing *pacing, size_t max);
/* CPU time by process and thread, and GPU time by engine. */
void run_details_processes(struct page *page, const struct observations *seen);
