/* Prints a run's event windows, its checkpoints and its screenshots. */
#pragma once

#include "model/captures.h"
#include "report/printer.h"

void captures_report(struct printer *printer, const struct captures *captures, bool is_verbose);
