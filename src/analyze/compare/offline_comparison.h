/* From stored results to what is notable between two sides. */
#pragma once

#include "model/run.h"
#include "model/offline_comparison.h"
#include "model/suite.h"

/* `repeats` may be NULL. An invalid run is left out, with a finding; returns whether it counts. */
bool standing_add_run(struct standing *standing, size_t side, const char *path, const struct run_result *run,
                      const struct summaries *repeats);
/* Its metrics are SCENARIO/NAME. */
void standing_add_suite(struct standing *standing, size_t side, const char *path,
                        const struct suite_report *report);
/* `metric` may be NULL for the usual one. */
bool standing_judge(struct standing *standing, const char *metric, struct error *error);
