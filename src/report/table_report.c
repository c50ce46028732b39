#include "report/table_report.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/units.h"

static bool is_empty(const struct table *table, size_t column)
{
	for (size_t row = 0; row < table_row_count(table); row++) {
		const struct cell *cell = table_cell(table, row, column);
		if (cell->kind == CELL_TEXT || (cell->kind != CELL_ABSENT && cell_number(cell) != 0))
			return false;
	}
	return true;
}

static void add_cell(struct printer *printer, enum column_kind kind, const struct cell *cell)
{
	if (cell->kind == CELL_TEXT || cell->kind == CELL_ABSENT) {
		printer_cell(printer, "%s", cell->kind == CELL_TEXT ? cell->text : "");
		return;
	}
	double value = cell_number(cell);
	if (kind == COLUMN_DURATION)
		printer_cell(printer, "%s", format_duration(value).text);
	else if (kind == COLUMN_DURATION_CHANGE) {
		const char *sign = "";
		if (value > 0)
			sign = "+";
		else if (value < 0)
			sign = "-";
		printer_cell(printer, "%s%s", sign, format_duration(fabs(value)).text);
	} else if (kind == COLUMN_BYTES)
		printer_cell(printer, "%s", format_bytes(value).text);
	else if (kind == COLUMN_SHARE)
		printer_cell(printer, "%s", format_percent(value).text);
	else if (kind == COLUMN_SHARE_CHANGE)
		printer_cell(printer, "%s", format_signed_percent(value).text);
	else if (cell->kind == CELL_INTEGER)
		printer_cell(printer, "%" PRId64, cell->integer);
	else if (kind == COLUMN_NUMBER)
		printer_cell(printer, "%s", format_number(value).text);
	else
		printer_cell(printer, "%.15g", value);
}

void table_report(struct printer *printer, const struct table *table, bool hides_empty)
{
	AUTO_FREE size_t *shown = memory_zeroed(table->column_count, sizeof(*shown));
	AUTO_FREE char *alignment = memory_zeroed(table->column_count + 1, 1);
	size_t count = 0;
	/* Names can be very long, so where they come first in the data, they come last in the table. */
	for (size_t place = 0; place < table->column_count; place++) {
		size_t column = (place + (hides_empty && table->columns[0].kind == COLUMN_TEXT)) %
		                table->column_count;
		if (!table->columns[column].title || (hides_empty && is_empty(table, column)))
			continue;
		alignment[count] = table->columns[column].kind == COLUMN_TEXT ? 'l' : 'r';
		shown[count++] = column;
	}
	if (count == 0)
		return;
	printer_table_begin(printer, alignment);
	for (size_t i = 0; i < count; i++)
		printer_cell(printer, "%s", table->columns[shown[i]].title);
	for (size_t row = 0; row < table_row_count(table); row++) {
		for (size_t i = 0; i < count; i++)
			add_cell(printer, table->columns[shown[i]].kind, table_cell(table, row, shown[i]));
	}
	printer_table_end(printer);
}
