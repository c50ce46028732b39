/* What the probes found. */
#pragma once

#include "model/metrics.h"
#include "model/probes.h"
#include "report/printer.h"

/* The first rows of one table, under its title. Nothing if it has none. */
void probe_report_ranking(struct printer *printer, const struct rankings *rankings, enum ranking ranking,
                          size_t max_rows);
void probe_report(struct printer *printer, const struct metrics *metrics, const struct rankings *rankings,
                  bool is_verbose);
