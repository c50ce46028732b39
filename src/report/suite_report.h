/* A suite's report, for people to read. */
#pragma once

#include "model/suite.h"
#include "report/page.h"

/* `folder` may be NULL. */
void suite_report_print(struct page *page, const struct suite_report *report, const char *folder);
