/* Lays a table's rows out in a report. */
#pragma once

#include "model/table.h"
#include "report/printer.h"

/* With `hides_empty`, columns in which no row has anything but zero are left out. */
void table_report(struct printer *printer, const struct table *table, bool hides_empty);
