#include "model/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/order.h"
#include "base/text.h"

void sheet_text(struct sheet *sheet, const char *text)
{
	*ARRAY_APPEND(sheet->cells, sheet->cell_count) =
		(struct cell){text ? CELL_TEXT : CELL_ABSENT, .text = string_copy(text)};
}

void sheet_integer(struct sheet *sheet, int64_t value)
{
	*ARRAY_APPEND(sheet->cells, sheet->cell_count) = (struct cell){CELL_INTEGER, .integer = value};
}

void sheet_real(struct sheet *sheet, double value)
{
	*ARRAY_APPEND(sheet->cells, sheet->cell_count) =
		(struct cell){isfinite(value) ? CELL_REAL : CELL_ABSENT, .real = value};
}

struct sorting {
	const struct sheet *sheet;
	size_t column;
	bool is_reversed;
};

static bool precedes(const void *data, uint32_t a, uint32_t b)
{
	const struct sorting *sorting = data;
	const struct cell *first = sheet_cell(sorting->sheet, a, sorting->column);
	const struct cell *second = sheet_cell(sorting->sheet, b, sorting->column);
	if (first->kind == CELL_ABSENT || second->kind == CELL_ABSENT)
		return first->kind != CELL_ABSENT;
	const struct cell *left = sorting->is_reversed ? second : first;
	const struct cell *right = sorting->is_reversed ? first : second;
	return left->kind == CELL_TEXT ? strcmp(left->text, right->text) < 0
	                               : cell_number(left) > cell_number(right);
}

void sheet_sort(struct sheet *sheet, size_t column, bool is_reversed)
{
	size_t rows = sheet_row_count(sheet);
	size_t row_bytes = sheet->column_count * sizeof(*sheet->cells);
	AUTO_SPILL uint32_t *order =
		order_find(rows, precedes, &(struct sorting){sheet, column, is_reversed});
	if (!order)
		return;
	AUTO_FREE char *before = memcpy(memory_resize(NULL, rows, row_bytes), sheet->cells, rows * row_bytes);
	for (size_t row = 0; row < rows; row++)
		memcpy(sheet->cells + row * sheet->column_count, before + order[row] * row_bytes, row_bytes);
}

void sheet_cut(struct sheet *sheet, size_t most_rows)
{
	size_t kept = MIN(sheet_row_count(sheet), most_rows) * sheet->column_count;
	for (; sheet->cell_count > kept; sheet->cell_count--) {
		if (sheet->cells[sheet->cell_count - 1].kind == CELL_TEXT)
			free(sheet->cells[sheet->cell_count - 1].text);
	}
}

void sheet_finish(struct sheet *sheet)
{
	sheet_cut(sheet, 0);
	free(sheet->cells);
	*sheet = (struct sheet){0};
}
