/* A sheet as JSON and as CSV. */
#pragma once

#include "base/text.h"
#include "formats/json/json.h"
#include "model/table.h"

/* An array of objects. Absent cells are null. */
json_t *sheet_to_json(const struct sheet *sheet);
/* Text that a spreadsheet would take for a formula gets an apostrophe before it. */
void sheet_to_csv(const struct sheet *sheet, struct text *out);
