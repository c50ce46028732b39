/* Rows that are built once, and shown as a table, as JSON or as CSV. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a table shows the numbers. */
enum column_kind {
	COLUMN_TEXT,
	COLUMN_EXACT,
	COLUMN_NUMBER,
	COLUMN_DURATION,
	COLUMN_DURATION_CHANGE,
	COLUMN_BYTES,
	COLUMN_SHARE,
	COLUMN_SHARE_CHANGE
};

struct column {
	const char *key;
	const char *title; /* NULL keeps it out of the table */
	enum column_kind kind;
};

struct cell {
	enum {
		CELL_ABSENT,
		CELL_TEXT,
		CELL_INTEGER,
		CELL_REAL
	} kind;
	union {
		char *text;
		int64_t integer;
		double real;
	};
};

struct sheet {
	const struct column *columns;
	size_t column_count;
	struct cell *cells; /* row by row */
	size_t cell_count;
};

#define SHEET_OF(columns) ((struct sheet){columns, sizeof(columns) / sizeof((columns)[0])})

/* Each fills the next cell. NULL and what is not finite are absent. */
void sheet_text(struct sheet *sheet, const char *text);
void sheet_integer(struct sheet *sheet, int64_t value);
void sheet_real(struct sheet *sheet, double value);
/* Text rises and numbers fall, unless `is_reversed`; what is absent comes last. Stable. */
void sheet_sort(struct sheet *sheet, size_t column, bool is_reversed);
void sheet_cut(struct sheet *sheet, size_t most_rows);
void sheet_finish(struct sheet *sheet);

static inline size_t sheet_row_count(const struct sheet *sheet)
{
	return sheet->column_count ? sheet->cell_count / sheet->column_count : 0;
}

static inline const struct cell *sheet_cell(const struct sheet *sheet, size_t row, size_t column)
{
	return &sheet->cells[row * sheet->column_count + column];
}

static inline double cell_number(const struct cell *cell)
{
	return cell->kind == CELL_INTEGER ? (double)cell->integer : cell->real;
}
