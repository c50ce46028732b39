#include "formats/logs/preview.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
	MAX_TITLE_LINES = 500
};

static size_t count_numbers(const struct rows *rows)
{
	size_t count = 0;
	for (size_t i = 0; i < rows->count; i++)
		count += cell_is_number(rows_cell(rows, (int)i));
	return count;
}

/* CapFrameX's //Key=value, MangoHud's two lines of names and values, and Afterburner's line with the GPU. */
static void note_title(struct rows *rows, struct strings *names, struct strings *facts)
{
	for (const char *separator = ",;\t"; *separator && rows->count == 1; separator++)
		rows_cut(rows, *separator);
	AUTO_FREE char *first = cell_copy(rows_cell(rows, 0));
	AUTO_FREE char *key = cell_key((struct cell_text){first, first + strcspn(first, "=")});
	AUTO_FREE char *third = cell_copy(rows_cell(rows, 2));
	if (string_starts_with(first, "//") && strchr(first, '='))
		strings_add_owned(
			facts,
			string_format("%s%s",
		                      string_ends_with(first, "#") || strstr(first, "#=") ? "count" : key,
		                      strchr(first, '=')));
	if ((string_equal(key, "01") || string_equal(key, "1")) && *third)
		strings_add_owned(facts, string_format("gpu=%s", third));
	for (size_t i = 0; i < names->count && rows_filled(rows) <= names->count; i++) {
		AUTO_FREE char *value = cell_copy(rows_cell(rows, (int)i));
		strings_add_owned(facts, string_format("%s=%s", names->items[i], value));
	}
	strings_finish(names);
	for (size_t i = 0; string_equal(key, "os") && i < rows->count; i++)
		strings_add_owned(names, cell_key(rows_cell(rows, (int)i)));
}

static bool names_a_time(const struct layout *layout, const struct log_hints *hints)
{
	for (size_t i = 0; i < layout->keys.count; i++) {
		if (hints->column) {
			if (layout_is_asked_for(layout, i, hints->column))
				return true;
		} else if (layout_role_of(layout->keys.items[i], &(double){0}) != ROLE_COUNT ||
		           (int)i == layout->columns[ROLE_RATE]) {
			return true;
		}
	}
	return false;
}

/*
 * Returns whether the commas at which the row has just been cut are decimal marks. All cells must be numbers,
 * and either another separator cuts the line ("1,5;2,5"), or it is a lone "16,7" without quotes or points.
 */
static bool has_decimal_commas(const struct rows *rows, bool has_other_separator)
{
	size_t length = cell_length(rows->line);
	bool is_lone_number = rows->count == 2 && !memchr(rows->line.start, '"', length) &&
	                      !memchr(rows->line.start, '.', length);
	if (!has_other_separator && !is_lone_number)
		return false;
	return count_numbers(rows) == rows->count;
}

/* Returns the separator that gives the most cells, or 0 if none cuts the line. It does not try blanks. */
static char likeliest_separator(struct rows *rows)
{
	char best = 0;
	size_t max = 1;
	for (const char *separator = "\t;|,"; *separator; separator++) {
		if (!memchr(rows->line.start, *separator, cell_length(rows->line)))
			continue;
		rows_cut(rows, *separator);
		bool is_decimal = *separator == ',' && has_decimal_commas(rows, best != 0);
		if (rows->count > max && !is_decimal) {
			best = *separator;
			max = rows->count;
		}
	}
	return best;
}

struct table_start {
	size_t line, numbers_line, row_count;
	char separator, numbers_separator;
};

struct search {
	struct rows rows;
	size_t line; /* of the best header so far; 0 for none */
	char separator;
	size_t numbers_line; /* the first that has only numbers */
	char numbers_separator;
	size_t last_words_line;
	char last_words_separator;
	/* A file may hold several tables, such as a summary and then the frames. The longest one counts. */
	size_t row_count;
	struct table_start longest;
	char *header; /* the text of the current table's */
};

/* Keeps the current table as the longest, if it is. */
static void end_table(struct search *search)
{
	if (search->line && search->row_count > search->longest.row_count)
		search->longest = (struct table_start){.line = search->line,
		                                       .separator = search->separator,
		                                       .numbers_line = search->numbers_line,
		                                       .numbers_separator = search->numbers_separator,
		                                       .row_count = search->row_count};
	search->row_count = 0;
}

static void choose_longest_table(struct search *search)
{
	end_table(search);
	if (search->longest.row_count == 0)
		return;
	search->line = search->longest.line;
	search->separator = search->longest.separator;
	search->numbers_line = search->longest.numbers_line;
	search->numbers_separator = search->longest.numbers_separator;
}

static bool has_letter(struct cell_text line)
{
	while (line.start < line.end && !isalpha((unsigned char)*line.start))
		line.start++;
	return line.start < line.end;
}

/* A known tool's header wins at once. Otherwise it is the last line before the numbers that names a time. */
static bool consider(struct search *search, const struct log_hints *hints, struct layout *layout)
{
	struct rows *rows = &search->rows;
	bool has_plain_header = search->line && search->numbers_line;
	search->row_count += has_plain_header;
	if (has_plain_header && !has_letter(rows->line))
		return false;
	char separator = likeliest_separator(rows);
	rows_cut(rows, separator);
	if (layout_read_header(layout, rows))
		return true;
	if ((search->line || search->last_words_line) && row_is_units(rows))
		return false;
	bool names_one = names_a_time(layout, hints);
	AUTO_FREE char *header = strings_join(&layout->keys, ",");
	if (has_plain_header &&
	    (!names_one || count_numbers(rows) > 0 || string_equal(header, search->header)))
		return false;
	if (!separator && !names_one) {
		separator = ' ';
		rows_cut(rows, separator);
		layout_read_header(layout, rows);
		names_one = names_a_time(layout, hints);
	}
	size_t numbers = count_numbers(rows);
	bool is_row_of_numbers = search->line ? numbers > 0 : numbers * 2 >= rows_filled(rows);
	if (names_one && numbers == 0) {
		end_table(search);
		string_replace(&search->header, header);
		search->line = rows->line_number;
		search->separator = separator;
		search->numbers_line = 0;
	} else if (!search->numbers_line && is_row_of_numbers) {
		search->numbers_line = rows->line_number;
		search->row_count = 1;
		search->numbers_separator = (char)(rows->count > 1 ? separator : 0);
	} else if (!search->numbers_line && numbers == 0) {
		search->last_words_line = rows->line_number;
		search->last_words_separator = separator;
	}
	return false;
}

/* In 2020, MangoHud named the machine in two lines, and then began its rows without a header. */
static bool is_early_mangohud(struct rows *rows, struct layout *layout)
{
	static const char names[] = "fps,cpu_load,gpu_load,elapsed";
	const struct strings *facts = &layout->facts;
	if (rows->line_number != 3 || facts->count < 2 || !string_starts_with(facts->items[0], "os="))
		return false;
	char separator = likeliest_separator(rows);
	rows_cut(rows, separator);
	if (rows_filled(rows) != 4 || count_numbers(rows) != 4)
		return false;
	layout_assume_header(layout, names, rows->line_number - 1);
	layout->separator = separator;
	return true;
}

static void take_units(const struct rows *rows, struct layout *layout)
{
	for (size_t i = 0; i < layout->names.count; i++) {
		AUTO_FREE char *unit = cell_key(rows_cell(rows, (int)i));
		AUTO_FREE char *name = string_format("%s (%s)", layout->names.items[i], unit);
		if (time_unit_ns(unit) > 0 && layout_unit_of(layout->names.items[i]) == 0)
			string_replace(&layout->names.items[i], name);
	}
}

static bool is_data_row(const struct rows *rows, const struct layout *layout)
{
	if (rows->line_number <= layout->header_line || cell_names_a_total(rows_cell(rows, 0)))
		return false;
	if (layout->tool == TOOL_AFTERBURNER && !cell_is(rows_cell(rows, 0), "80"))
		return false;
	return count_numbers(rows) > 0;
}

static void take_rows(struct rows *rows, struct layout *layout, bool is_all, struct preview *preview)
{
	while (preview->count < SEEN_ROWS && rows_next(rows)) {
		bool is_only_row = is_all && preview->count == 0;
		if (!rows->is_whole && !is_only_row)
			return;
		if (preview->count == 0 && layout->tool == TOOL_TABLE && row_is_units(rows))
			take_units(rows, layout);
		if (preview->count > 0 && layout_is_other_header(layout, rows))
			return;
		if (!is_data_row(rows, layout))
			continue;
		preview->lines[preview->count] = rows->line_number;
		for (size_t i = 0; i < rows->count; i++)
			strings_add_owned(&preview->rows[preview->count], cell_copy(rows_cell(rows, (int)i)));
		preview->count++;
	}
}

static void restart(struct rows *rows, const struct input *input, char separator)
{
	input_destroy(rows->input);
	rows_finish(rows);
	*rows = (struct rows){.input = input_of_bytes(input->next, input_length(input)),
	                      .separator = separator};
}

/* Leaves the rows after the header. Columns without names get their numbers. */
static void settle_for_plain(struct search *search, const struct input *input, struct layout *layout)
{
	struct rows *rows = &search->rows;
	size_t line = 0;
	if (search->line)
		line = search->line;
	else if (search->last_words_line)
		line = search->last_words_line;
	else
		line = search->numbers_line;
	/* Under two names with a comma between, "0,12" is two numbers and no fraction. */
	if (search->last_words_separator == ',' && !search->numbers_separator)
		search->numbers_separator = ',';
	/* A header of several words over one column of numbers is one name. */
	char separator = 0;
	if (search->line)
		separator = search->separator;
	else if (!search->numbers_separator)
		separator = 0;
	else if (search->last_words_line)
		separator = search->last_words_separator;
	else
		separator = search->numbers_separator;
	restart(rows, input, (char)(separator == ' ' && !search->numbers_separator ? 0 : separator));
	while (rows->line_number < line && rows_next(rows))
		continue;
	layout_read_header(layout, rows);
	if (line != search->numbers_line)
		return;
	for (size_t i = 0; i < layout->names.count; i++) {
		free(layout->names.items[i]);
		layout->names.items[i] = string_format("%zu", i + 1);
		string_replace(&layout->keys.items[i], layout->names.items[i]);
	}
	layout->header_line = line - 1;
	restart(rows, input, layout->separator);
}

bool preview_take(struct preview *preview, const struct input *input, const struct log_hints *hints,
                  struct layout *layout, struct error *error)
{
	struct search search = {0};
	struct strings names = {0};
	bool is_known = false;
	restart(&search.rows, input, 0);
	while (!is_known && search.rows.line_number < MAX_TITLE_LINES && rows_next(&search.rows)) {
		is_known = is_early_mangohud(&search.rows, layout);
		if (!is_known)
			is_known = consider(&search, hints, layout);
		if (!is_known && (names.count > 0 || has_letter(search.rows.line))) {
			rows_cut(&search.rows, 0);
			note_title(&search.rows, &names, &layout->facts);
		}
	}
	free(search.header);
	choose_longest_table(&search);
	bool is_found = is_known || search.numbers_line;
	if (is_found && !is_known)
		settle_for_plain(&search, input, layout);
	if (is_found)
		take_rows(&search.rows, layout, input->is_over, preview);
	input_destroy(search.rows.input);
	rows_finish(&search.rows);
	strings_finish(&names);
	if (!is_found && search.line)
		return error_set(error, ERROR_INPUT, "it has a header, and no row of numbers");
	if (!is_found)
		return error_set(error, ERROR_INPUT,
		                 "this is no result or log that framelab knows, and no table of numbers");
	if (preview->count == 0)
		return error_set(error, ERROR_INPUT, "it has a header in line %zu, and no row of numbers",
		                 layout->header_line);
	return true;
}

struct glimpse preview_glimpse(const struct preview *preview, const struct layout *layout, int column)
{
	struct glimpse glimpse = {.first_line = preview->lines[0]};
	for (size_t row = 0; row < preview->count; row++) {
		struct cell_text cell = preview_cell(preview, row, column);
		double unit_ns = 0;
		double value = (double)cell_number_slowly(cell, layout->decimal_mark, &unit_ns);
		glimpse.has_clock_times |= isnan(value) && !isnan(cell_time_of_day(cell));
		glimpse.unit_ns = glimpse.unit_ns > 0 ? glimpse.unit_ns : unit_ns;
		glimpse.values[glimpse.count] = isnan(value) ? cell_time_of_day(cell) : value;
		glimpse.count += !isnan(glimpse.values[glimpse.count]);
	}
	return glimpse;
}

void preview_finish(struct preview *preview)
{
	for (size_t i = 0; i < preview->count; i++)
		strings_finish(&preview->rows[i]);
}
