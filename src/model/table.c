#include "model/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/order.h"
#include "base/text.h"

void table_text(struct table *table, const char *text)
{
	*ARRAY_APPEND(table->cells, table->cell_count) =
		(struct cell){.kind = text ? CELL_TEXT : CELL_ABSENT, .text = string_copy(text)};
}

void table_integer(struct table *table, int64_t value)
{
	*ARRAY_APPEND(table->cells, table->cell_count) =
		(struct cell){.kind = CELL_INTEGER, .integer = value};
}

void table_real(struct table *table, double value)
{
	*ARRAY_APPEND(table->cells, table->cell_count) =
		(struct cell){.kind = isfinite(value) ? CELL_REAL : CELL_ABSENT, .real = value};
}

struct sorting {
	const struct table *table;
	size_t column;
	bool is_reversed;
};

static bool precedes(const void *data, uint32_t a, uint32_t b)
{
	const struct sorting *sorting = data;
	const struct cell *first = table_cell(sorting->table, a, sorting->column);
	const struct cell *second = table_cell(sorting->table, b, sorting->column);
	if (first->kind == CELL_ABSENT || second->kind == CELL_ABSENT)
		return first->kind != CELL_ABSENT;
	const struct cell *left = sorting->is_reversed ? second : first;
	const struct cell *right = sorting->is_reversed ? first : second;
	return left->kind == CELL_TEXT ? strcmp(left->text, right->text) < 0
	                               : cell_number(left) > cell_number(right);
}

void table_sort(struct table *table, size_t column, bool is_reversed)
{
	size_t rows = table_row_count(table);
	size_t row_bytes = table->column_count * sizeof(*table->cells);
	AUTO_ORDER struct order order =
		order_find(rows, precedes,
	                   &(struct sorting){.table = table, .column = column, .is_reversed = is_reversed});
	if (!order.indices)
		return;
	AUTO_FREE char *before = memcpy(memory_resize(NULL, rows, row_bytes), table->cells, rows * row_bytes);
	for (size_t row = 0; row < rows; row++)
		memcpy(table->cells + row * table->column_count, before + order_at(order, row) * row_bytes,
		       row_bytes);
}

void table_cut(struct table *table, size_t max_rows)
{
	size_t kept = MIN(table_row_count(table), max_rows) * table->column_count;
	for (; table->cell_count > kept; table->cell_count--) {
		if (table->cells[table->cell_count - 1].kind == CELL_TEXT)
			free(table->cells[table->cell_count - 1].text);
	}
}

void table_finish(struct table *table)
{
	table_cut(table, 0);
	free(table->cells);
	*table = (struct table){0};
}
