/* Reads one of framelab's own tables a row at a time. */
#pragma once

#include "formats/csv/rows.h"

struct table {
	struct rows rows;
	bool may_be_cut;
	struct strings header;
	struct text row;
	char **cells; /* of the current row: one for each name in the header */
};

enum table_step {
	TABLE_ROW,
	TABLE_END,
	TABLE_FAILED
};

/* If the file `may_be_cut`, a last line without its ending is left out. */
bool table_open(struct table *table, const char *path, bool may_be_cut, struct error *error);
/* Negative if there is none. */
int table_find_column(const struct table *table, const char *name);
/* Errors leave the place to the caller: see `rows.line_number`. */
enum table_step table_next(struct table *table, struct error *error);
bool table_parse_whole(const char *cell, int64_t *value);
/* The cells of one line. */
void table_split(const char *line, char separator, struct strings *cells);
void table_close(struct table *table);
