/* Prints, for --explain, what the probes saw differ between an arm and the first. */
#pragma once

#include "model/comparison.h"
#include "report/printer.h"

void explanation_report(struct printer *printer, const struct comparison *comparison, size_t arm);
