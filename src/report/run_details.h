/* Prints the tables of a run's report that go beyond its summary. */
#pragma once

#include "model/run.h"
#include "report/printer.h"

void run_details_windows(struct printer *printer, const struct pacing *pacing, size_t max);
void run_details_worst(struct printer *printer, const struct pacing *pacing, size_t max);
/* CPU time by process and thread, and GPU time by engine. */
void run_details_processes(struct printer *printer, const struct observations *seen);
