/* Summarises a suite run's figures, and compares them with those of a baseline suite run. */
#pragma once

#include "model/suite.h"

/* Computes the median, the range and the spread from the summary's samples. */
void summary_compute(struct summary *summary);
/*
 * Marks the summary where the two are far enough apart to look at. Figures of different suite runs can say no
 * more.
 */
void summary_compare(const struct summary *baseline, struct summary *summary, double threshold,
                     bool is_trace_timing);
/* Marks the report's metrics, and adds a finding for each way in which the suite runs differ. */
void baseline_compare(const struct suite_report *baseline, struct suite_report *report);
