/* Compares two sets of stored results, and marks the differences that are notable. */
#pragma once

#include "model/offline_comparison.h"
#include "model/run.h"
#include "model/suite.h"

/* `repeats` may be NULL. An invalid run is left out, with a finding; returns whether it counts. */
bool offline_comparison_add_run(struct offline_comparison *offline_comparison, size_t side, const char *path,
                                const struct run_result *run, const struct summaries *repeats);
/* Adds a suite report, whose metrics are named SCENARIO/NAME. */
void offline_comparison_add_suite(struct offline_comparison *offline_comparison, size_t side,
                                  const char *path, const struct suite_report *report);
/* `metric` may be NULL for the usual one. */
bool offline_comparison_judge(struct offline_comparison *offline_comparison, const char *metric,
                              struct error *error);
