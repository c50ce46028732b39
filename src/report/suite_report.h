/* A suite's sitting, a gate and a bisection, for the terminal and for Markdown. `folder` may be NULL. */
#pragma once

#include "model/bisection.h"
#include "report/page.h"

void suite_report_print(struct page *page, const struct suite_report *report, const char *folder);
void gate_report(struct page *page, const struct gate *gate, const char *folder);
void bisection_report(struct page *page, const struct bisection *bisection, const char *folder);
