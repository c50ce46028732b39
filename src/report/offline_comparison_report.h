/* Prints the result of `compare`: two sides of stored runs. */
#pragma once

#include "model/offline_comparison.h"
#include "report/printer.h"

void offline_comparison_report(struct printer *printer, const struct offline_comparison *offline_comparison);
