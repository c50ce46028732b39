/* Reports the result of `ab --each`. */
#pragma once

#include "model/workloads.h"
#include "report/printer.h"

/* `folder` may be NULL. */
void workloads_report(struct printer *printer, const struct workloads *workloads, const char *folder);
