/* Prints a suite's report. */
#pragma once

#include "model/suite.h"
#include "report/printer.h"

/* `folder` may be NULL. */
void suite_report_print(struct printer *printer, const struct suite_report *report, const char *folder);
