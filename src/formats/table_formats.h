/* Writes a table as JSON or as CSV. */
#pragma once

#include "base/text.h"
#include "formats/json/json.h"
#include "model/table.h"

/* An array of objects. Absent cells are null. */
json_t *table_to_json(const struct table *table);
/* Text that a spreadsheet would take for a formula gets an apostrophe before it. */
void table_to_csv(const struct table *table, struct text *out);
