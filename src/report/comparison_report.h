/* Prints a comparison's verdict and figures. */
#pragma once

#include "model/comparison.h"
#include "report/printer.h"

/* A terminal report ends with the verdict, where the eye is; Markdown begins with it. `folder` may be NULL.
 */
void comparison_report(struct printer *printer, const struct comparison *comparison, const char *folder);
