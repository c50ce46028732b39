#include "formats/csv/csv_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static enum table_step next_line(struct table *table, struct error *error)
{
	struct rows *rows = &table->rows;
	bool has_row = rows_next(rows);
	if (rows->input->has_failed)
		*error = rows->input->error;
	else if (has_row && memchr(rows->line.start, '\0', cell_length(rows->line)))
		error_set(error, ERROR_INPUT, "this is not UTF-8 text");
	else
		return has_row && (rows->is_whole || !table->may_be_cut) ? TABLE_ROW : TABLE_END;
	return TABLE_FAILED;
}

static bool read_header(struct table *table, struct error *error)
{
	struct rows *rows = &table->rows;
	enum table_step step = next_line(table, error);
	if (step != TABLE_ROW)
		return step == TABLE_END && error_set(error, ERROR_INPUT, "there is no header line");
	rows_cut(rows, ',');
	for (size_t i = 0, count = rows->count; i < count; i++)
		strings_add_owned(&table->header, cell_copy(rows_cell(rows, (int)i)));
	table->cells = memory_zeroed(table->header.count, sizeof(*table->cells));
	return true;
}

bool table_open(struct table *table, const char *path, bool may_be_cut, struct error *error)
{
	*table = (struct table){{input_open(path, error)}, may_be_cut};
	if (table->rows.input && (read_header(table, error) ||
	                          error_place(error, "%s: line %zu", path, MAX(table->rows.line_number, 1))))
		return true;
	table_close(table);
	return false;
}

int table_find_column(const struct table *table, const char *name)
{
	return strings_contain(&table->header, name) ? (int)strings_index(&table->header, name) : -1;
}

enum table_step table_next(struct table *table, struct error *error)
{
	const struct rows *rows = &table->rows;
	size_t width = table->header.count;
	enum table_step step = next_line(table, error);
	if (step != TABLE_ROW)
		return step;
	if (rows->count != width) {
		error_set(error, ERROR_INPUT, "the row has %zu cells, and the header %zu", rows->count,
		          width);
		return TABLE_FAILED;
	}
	table->row.length = 0;
	text_add_part(&table->row, rows->text, rows->cuts[rows->count]);
	for (size_t i = 0; i < width; i++) {
		struct cell_text cell = rows_cell(rows, (int)i);
		table->cells[i] = table->row.data + (cell.start - rows->text);
		table->cells[i][cell_length(cell)] = '\0';
	}
	return TABLE_ROW;
}

bool table_parse_whole(const char *cell, int64_t *value)
{
	char *end = NULL;
	errno = 0;
	*value = strtoll(cell, &end, 10);
	return end != cell && !*end && !errno;
}

void table_split(const char *line, char separator, struct strings *cells)
{
	struct rows rows = {.line = cell_of(line)};
	rows_cut(&rows, separator);
	for (size_t i = 0; i < rows.count; i++)
		strings_add_owned(cells, cell_copy(rows_cell(&rows, (int)i)));
	rows_finish(&rows);
}

void table_close(struct table *table)
{
	input_destroy(table->rows.input);
	rows_finish(&table->rows);
	strings_finish(&table->header);
	text_finish(&table->row);
	free(table->cells);
	*table = (struct table){0};
}
