/* Prints a bisection's steps and its answer. */
#pragma once

#include "model/bisection.h"
#include "report/printer.h"

/* `folder` may be NULL. */
void bisection_report(struct printer *printer, const struct bisection *bisection, const char *folder);
