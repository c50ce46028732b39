/* Lays a table's rows out on a page. */
#pragma once

#include "model/table.h"
#include "report/page.h"

/* With `hides_empty`, columns in which no row has anything but zero are left out. */
void table_report(struct page *page, const struct table *table, bool hides_empty);
