/* Prints what the probes found. */
#pragma once

#include "model/metrics.h"
#include "model/probes.h"
#include "report/printer.h"

/* Prints the first rows of one ranking under its title. Returns false, and prints nothing, if it has none. */
bool probe_report_ranking(struct printer *printer, const struct rankings *rankings, enum ranking ranking,
                          size_t max_rows);
void probe_report(struct printer *printer, const struct metrics *metrics, const struct rankings *rankings,
                  bool is_verbose);
