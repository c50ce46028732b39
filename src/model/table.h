/* Holds rows that are built once, and shown as a table, as JSON or as CSV. */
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

struct table {
	const struct column *columns;
	size_t column_count;
	struct cell *cells; /* row by row */
	size_t cell_count;
};

#define TABLE_OF(columns) ((struct table){columns, sizeof(columns) / sizeof((columns)[0])})

/* Each fills the next cell. NULL and what is not finite are absent. */
void table_text(struct table *table, const char *text);
void table_integer(struct table *table, int64_t value);
void table_real(struct table *table, double value);
/* Text rises and numbers fall, unless `is_reversed`; what is absent comes last. Stable. */
void table_sort(struct table *table, size_t column, bool is_reversed);
void table_cut(struct table *table, size_t max_rows);
void table_finish(struct table *table);

static inline size_t table_row_count(const struct table *table)
{
	return table->column_count ? table->cell_count / table->column_count : 0;
}

static inline const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
	return &table->cells[row * table->column_count + column];
}

static inline double cell_number(const struct cell *cell)
{
	return cell->kind == CELL_INTEGER ? (double)cell->integer : cell->real;
}
