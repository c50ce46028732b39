/* Draws the charts that need only a result itself, and none of its runs' files. Each goes into the printer's
 * slots. */
#pragma once

#include "model/comparison.h"
#include "model/diagnosis.h"
#include "model/gate.h"
#include "model/history.h"
#include "model/offline_comparison.h"
#include "model/workloads.h"
#include "report/printer.h"

void comparison_charts(struct printer *printer, const struct comparison *comparison);
void diagnosis_charts(struct printer *printer, const struct diagnosis *diagnosis);
void offline_charts(struct printer *printer, const struct offline_comparison *offline_comparison);
void suite_charts(struct printer *printer, const struct suite_report *report);
void gate_charts(struct printer *printer, const struct gate *gate);
void workloads_charts(struct printer *printer, const struct workloads *workloads);
void history_charts(struct printer *printer, const struct history *history);
