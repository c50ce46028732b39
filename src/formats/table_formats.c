#include "formats/table_formats.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/memory.h"
#include "formats/trace/json_scan.h"

json_t *table_to_json(const struct table *table)
{
	json_t *rows = json_array();
	for (size_t row = 0; row < table_row_count(table); row++) {
		json_t *object = json_object();
		for (size_t column = 0; column < table->column_count; column++) {
			const struct cell *cell = table_cell(table, row, column);
			json_t *value = NULL;
			if (cell->kind == CELL_TEXT)
				value = json_text(cell->text);
			else if (cell->kind == CELL_INTEGER)
				value = json_integer(cell->integer);
			else if (cell->kind == CELL_REAL)
				value = json_figure(cell->real);
			else
				value = json_null();
			json_put(object, table->columns[column].key, value);
		}
		json_array_append_new(rows, object);
	}
	return rows;
}

static void add_text(struct text *out, const char *raw)
{
	AUTO_FREE char *text = escape_lines(raw);
	bool is_quoted = strpbrk(text, ",;\"\r\n\t");
	text_add(out, is_quoted ? "\"" : "");
	text_add(out, *text && strchr("=+-@\t\r", *text) ? "'" : "");
	for (const char *at = text; *at; at++) {
		text_add(out, *at == '"' ? "\"" : "");
		text_add_char(out, *at);
	}
	text_add(out, is_quoted ? "\"" : "");
}

void table_to_csv(const struct table *table, struct text *out)
{
	for (size_t column = 0; column < table->column_count; column++) {
		add_text(out, table->columns[column].key);
		text_add_char(out, column + 1 < table->column_count ? ',' : '\n');
	}
	for (size_t i = 0; table->column_count > 0 && i < table->cell_count; i++) {
		const struct cell *cell = &table->cells[i];
		if (cell->kind == CELL_TEXT)
			add_text(out, cell->text);
		else if (cell->kind == CELL_INTEGER)
			text_printf(out, "%" PRId64, cell->integer);
		else if (cell->kind == CELL_REAL)
			json_add_number(out, cell->real);
		text_add_char(out, (i + 1) % table->column_count ? ',' : '\n');
	}
}
