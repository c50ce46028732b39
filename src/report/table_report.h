/* A sheet as a table. */
#pragma once

#include "model/table.h"
#include "report/page.h"

/* With `hides_empty`, columns in which no row has anything but zero are left out. */
void sheet_table(struct page *page, const struct sheet *sheet, bool hides_empty);
