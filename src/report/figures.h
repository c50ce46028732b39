/* Prints lines of labelled metrics. Metrics that are absent are left out, and so is a line with none. */
#pragma once

#include "model/metrics.h"
#include "report/printer.h"

/* A list of these ends with a zeroed one. */
struct figure {
	const char *metric, *before, *after;
};

void figures_add(struct printer *printer, const struct metrics *metrics, const char *title,
                 const struct figure *figures);
/* `governor` may be NULL. */
void figures_add_host(struct printer *printer, const struct metrics *metrics, const char *governor);
void figures_add_gpu(struct printer *printer, const struct metrics *metrics, const char *name);
/* A table of the median, p90 and max of everything that was sampled. */
void figures_add_spreads(struct printer *printer, const struct metrics *metrics);
