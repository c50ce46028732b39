/* Cuts a table's non-empty lines into cells. It accepts any line ending, quotes and padding. */
#pragma once

#include <string.h>

#include "base/text.h"
#include "formats/io/input.h"

/* The text of a cell or a line. It does not end in NUL. */
struct cell_text {
	const char *start, *end;
};

/* Zeroed storage with an input is ready. */
struct rows {
	struct input *input; /* borrowed; holds any error */
	char separator;      /* a blank stands for any run of blanks; 0 for none */
	size_t line_number;  /* the last, of a row with line breaks in a quoted cell */
	/* The current line, until the next. */
	struct cell_text line;
	bool is_whole; /* it has its ending */
	size_t count;
	const char *text; /* that `cuts` are places in */
	uint32_t *cuts;   /* where each cell begins, and one past the last one's end */
	size_t capacity;
	struct text unquoted;
	/* A search for a closing quote failed at this offset, so no line before it is joined to the next. */
	uint64_t strays_end;
};

bool rows_next(struct rows *rows);
/* Cuts the current line again, and the later ones, at another separator. */
void rows_cut(struct rows *rows, char separator);
/* Counts the row's cells, without the empty ones at its end. */
size_t rows_filled(const struct rows *rows);
void rows_finish(struct rows *rows);

/* Returns the trimmed cell, which is empty if the row has no such column. */
static inline struct cell_text rows_cell(const struct rows *rows, int column)
{
	if ((size_t)column >= rows->count)
		return (struct cell_text){rows->text, rows->text};
	struct cell_text cell = {rows->text + rows->cuts[column], rows->text + rows->cuts[column + 1] - 1};
	while (cell.start < cell.end && (unsigned char)*cell.start <= ' ')
		cell.start++;
	while (cell.start < cell.end && (unsigned char)cell.end[-1] <= ' ')
		cell.end--;
	return cell;
}

static inline struct cell_text cell_of(const char *string)
{
	return (struct cell_text){string, string + strlen(string)};
}

static inline size_t cell_length(struct cell_text cell)
{
	return (size_t)(cell.end - cell.start);
}

static inline char *cell_copy(struct cell_text cell)
{
	return string_copy_part(cell.start, cell_length(cell));
}
