#include "formats/csv/csv_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static enum csv_reader_step next_line(struct csv_reader *csv_reader, struct error *error)
{
	struct rows *rows = &csv_reader->rows;
	bool has_row = rows_next(rows);
	if (rows->input->has_failed) {
		*error = rows->input->error;
		return CSV_READER_FAILED;
	}
	if (!has_row)
		return CSV_READER_END;
	if (memchr(rows->line.start, '\0', cell_length(rows->line))) {
		error_set(error, ERROR_INPUT, "this is not UTF-8 text");
		return CSV_READER_FAILED;
	}
	if (!rows->is_whole && csv_reader->may_be_cut)
		return CSV_READER_END;
	return CSV_READER_ROW;
}

static bool read_header(struct csv_reader *csv_reader, struct error *error)
{
	struct rows *rows = &csv_reader->rows;
	enum csv_reader_step step = next_line(csv_reader, error);
	if (step == CSV_READER_END)
		return error_set(error, ERROR_INPUT, "there is no header line");
	if (step != CSV_READER_ROW)
		return false;
	rows_cut(rows, ',');
	for (size_t i = 0, count = rows->count; i < count; i++)
		strings_add_owned(&csv_reader->header, cell_copy(rows_cell(rows, (int)i)));
	csv_reader->cells = memory_zeroed(csv_reader->header.count, sizeof(*csv_reader->cells));
	return true;
}

bool csv_reader_open(struct csv_reader *csv_reader, const char *path, bool may_be_cut, struct error *error)
{
	*csv_reader =
		(struct csv_reader){.rows = {.input = input_open(path, error)}, .may_be_cut = may_be_cut};
	if (csv_reader->rows.input) {
		if (read_header(csv_reader, error))
			return true;
		error_add_context(error, "%s: line %zu", path, MAX(csv_reader->rows.line_number, 1));
	}
	csv_reader_close(csv_reader);
	return false;
}

int csv_reader_find_column(const struct csv_reader *csv_reader, const char *name)
{
	if (!strings_contain(&csv_reader->header, name))
		return -1;
	return (int)strings_index(&csv_reader->header, name);
}

enum csv_reader_step csv_reader_next(struct csv_reader *csv_reader, struct error *error)
{
	const struct rows *rows = &csv_reader->rows;
	size_t width = csv_reader->header.count;
	enum csv_reader_step step = next_line(csv_reader, error);
	if (step != CSV_READER_ROW)
		return step;
	if (rows->count != width) {
		error_set(error, ERROR_INPUT, "the row has %zu cells, and the header %zu", rows->count,
		          width);
		return CSV_READER_FAILED;
	}
	csv_reader->row.length = 0;
	text_add_part(&csv_reader->row, rows->text, rows->cuts[rows->count]);
	for (size_t i = 0; i < width; i++) {
		struct cell_text cell = rows_cell(rows, (int)i);
		csv_reader->cells[i] = csv_reader->row.data + (cell.start - rows->text);
		csv_reader->cells[i][cell_length(cell)] = '\0';
	}
	return CSV_READER_ROW;
}

bool csv_parse_whole(const char *cell, int64_t *value)
{
	char *end = NULL;
	errno = 0;
	*value = strtoll(cell, &end, 10);
	return end != cell && !*end && !errno;
}

void csv_split(const char *line, char separator, struct strings *cells)
{
	struct rows rows = {.line = cell_of(line)};
	rows_cut(&rows, separator);
	for (size_t i = 0; i < rows.count; i++)
		strings_add_owned(cells, cell_copy(rows_cell(&rows, (int)i)));
	rows_finish(&rows);
}

void csv_reader_close(struct csv_reader *csv_reader)
{
	input_destroy(csv_reader->rows.input);
	rows_finish(&csv_reader->rows);
	strings_finish(&csv_reader->header);
	text_finish(&csv_reader->row);
	free(csv_reader->cells);
	*csv_reader = (struct csv_reader){0};
}
