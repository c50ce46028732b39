/* Sums a workload's comparison up as a row, and the rows' findings as those of the whole result. */
#pragma once

#include "model/workloads.h"

/* Keeps the row's name and folder, and what earlier screenshots showed if none were compared this time. */
void workload_summarise(struct workload *workload, const struct comparison *comparison);
void workload_fail(struct workload *workload, const char *reason);
/* Replaces the findings of the outline. */
void workloads_gather_findings(struct workloads *workloads);
