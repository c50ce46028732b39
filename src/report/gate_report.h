/* Prints a gate's checks and its answer. */
#pragma once

#include "model/gate.h"
#include "report/printer.h"

/* `folder` may be NULL. */
void gate_report(struct printer *printer, const struct gate *gate, const char *folder);
