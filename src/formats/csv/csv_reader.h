/* Reads one of framelab's own tables a row at a time. */
#pragma once

#include "formats/csv/rows.h"

struct csv_reader {
	struct rows rows;
	bool may_be_cut;
	struct strings header;
	struct text row;
	char **cells; /* of the current row: one for each name in the header */
};

enum csv_reader_step {
	CSV_READER_ROW,
	CSV_READER_END,
	CSV_READER_FAILED
};

/* If the file `may_be_cut`, a last line without its ending is left out. */
bool csv_reader_open(struct csv_reader *csv_reader, const char *path, bool may_be_cut, struct error *error);
/* Returns the column's index, or a negative number if there is no such column. */
int csv_reader_find_column(const struct csv_reader *csv_reader, const char *name);
/* Errors do not name the file or the line. The caller adds them, from `rows.line_number`. */
enum csv_reader_step csv_reader_next(struct csv_reader *csv_reader, struct error *error);
bool csv_parse_whole(const char *cell, int64_t *value);
/* Appends the cells of one line to `cells`. */
void csv_split(const char *line, char separator, struct strings *cells);
void csv_reader_close(struct csv_reader *csv_reader);
