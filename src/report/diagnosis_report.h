/* Prints the bound that `diagnose` found, and the evidence for it. */
#pragma once

#include "model/diagnosis.h"
#include "report/printer.h"

/* `folder` may be NULL. */
void diagnosis_report(struct printer *printer, const struct diagnosis *diagnosis, const char *folder);
