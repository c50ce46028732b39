/* Prints a row for each value of a sweep, and a sentence for each knob. */
#pragma once

#include "model/comparison.h"
#include "report/printer.h"

void sweep_report(struct printer *printer, const struct comparison *comparison);
