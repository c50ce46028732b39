#include "formats/table.h"

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

#define LONGEST_LINE_BYTES (16 << 20)
#define LARGEST_FILE_BYTES (INT64_C(16) << 30)

enum {
	MOST_UNWRITTEN_ZEROS = 4
};

static enum table_step read_line(struct table *table, struct error *error)
{
	int c = 0;
	table->line.length = 0;
	table->line_number++;
	text_add(&table->line, "");
	while ((c = getc_unlocked(table->file)) != EOF && c != '\n' && c != '\r') {
		if (c == '\0' || table->line.length >= LONGEST_LINE_BYTES) {
			error_set(error, ERROR_INPUT,
			          c ? "the line is longer than the limit of 16 MiB"
			            : "this is not UTF-8 text");
			return TABLE_FAILED;
		}
		text_add_char(&table->line, (char)c);
	}
	if (c == '\r' && (c = getc_unlocked(table->file)) != '\n') {
		ungetc(c, table->file);
		c = '\r';
	}
	if (ferror(table->file)) {
		error_set(error, ERROR_INPUT, "%s", strerror(errno));
		return TABLE_FAILED;
	}
	return c == EOF && (table->line.length == 0 || table->may_be_cut) ? TABLE_END : TABLE_ROW;
}

static enum table_step read_filled_line(struct table *table, struct error *error)
{
	enum table_step step = TABLE_ROW;
	while ((step = read_line(table, error)) == TABLE_ROW) {
		if (table->line.data[strspn(table->line.data, " \t,;\"")])
			break;
	}
	return step;
}

/* Ends the cell at *cursor in place, without its quotes and padding. Leaves NULL after the last one. */
static char *take_cell(char **cursor, char separator)
{
	char *from = *cursor + strspn(*cursor, " ");
	char *cell = from;
	char *to = from;
	for (bool quoted = false; *from && (quoted || *from != separator); from++) {
		if (*from != '"')
			*to++ = *from;
		else if (quoted && from[1] == '"')
			*to++ = *from++;
		else
			quoted = !quoted;
	}
	*cursor = *from ? from + 1 : NULL;
	while (to > cell && (to[-1] == ' ' || to[-1] == '\t'))
		to--;
	*to = '\0';
	return cell;
}

static bool read_header(struct table *table, struct error *error)
{
	char mark[3];
	if (fread(mark, 1, sizeof(mark), table->file) != sizeof(mark) ||
	    memcmp(mark, "\xef\xbb\xbf", sizeof(mark)) != 0)
		rewind(table->file);
	enum table_step step = read_filled_line(table, error);
	if (step == TABLE_ROW && string_starts_with(table->line.data, "sep="))
		step = read_filled_line(table, error);
	if (step != TABLE_ROW)
		return step == TABLE_END && error_set(error, ERROR_INPUT, "there is no header line");
	const char *separator = strpbrk(table->line.data, ",;\t");
	table->separator = (char)(separator ? *separator : ',');
	for (char *cursor = table->line.data; cursor;)
		strings_add(&table->header, take_cell(&cursor, table->separator));
	while (table->header.count > 1 && !*table->header.items[table->header.count - 1])
		strings_remove(&table->header, table->header.count - 1);
	table->cell_count = table->header.count;
	table->cells = memory_zeroed(table->cell_count, sizeof(*table->cells));
	return true;
}

bool table_open(struct table *table, const char *path, bool may_be_cut, struct error *error)
{
	struct stat status;
	*table = (struct table){.file = fopen(path, "re"), .may_be_cut = may_be_cut};
	if (!table->file)
		return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
	if (fstat(fileno(table->file), &status) == 0 && status.st_size > LARGEST_FILE_BYTES)
		error_set(error, ERROR_INPUT, "%s is larger than the limit of 16 GiB", path);
	else if (read_header(table, error) || error_place(error, "%s: line %zu", path, table->line_number))
		return true;
	table_close(table);
	return false;
}

int table_find_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->header.count; i++) {
		if (strcasecmp(table->header.items[i], name) == 0)
			return (int)i;
	}
	return -1;
}

enum table_step table_next(struct table *table, struct error *error)
{
	enum table_step step = read_filled_line(table, error);
	if (step != TABLE_ROW)
		return step;
	size_t count = 0;
	for (char *cursor = table->line.data; cursor;) {
		char *cell = take_cell(&cursor, table->separator);
		if (count < table->cell_count)
			table->cells[count] = cell;
		count += count < table->cell_count || *cell;
	}
	if (count == table->cell_count)
		return TABLE_ROW;
	error_set(error, ERROR_INPUT, "the row has %zu cells, and the header %zu", count, table->cell_count);
	return TABLE_FAILED;
}

bool table_parse_whole(const char *cell, int64_t *value)
{
	char *end = NULL;
	errno = 0;
	*value = strtoll(cell, &end, 10);
	if (end == cell || !*end)
		return end != cell && !errno;
	long double number = strtold(cell, &end);
	if (*end || strpbrk(cell, "xX") || !(fabsl(number) < (long double)INT64_MAX))
		return false;
	*value = (int64_t)roundl(number);
	size_t written_digits = strcspn(cell, "eE") - (strchr(cell, '.') != NULL);
	return fabsl(number - (long double)*value) < 1e-3L &&
	       fabsl(number) < powl(10, (long double)written_digits + MOST_UNWRITTEN_ZEROS);
}

void table_close(struct table *table)
{
	if (table->file)
		fclose(table->file);
	strings_finish(&table->header);
	text_finish(&table->line);
	free(table->cells);
	*table = (struct table){0};
}

void table_split(const char *line, char separator, struct strings *cells)
{
	AUTO_FREE char *copy = string_copy(line);
	for (char *cursor = copy; cursor;)
		strings_add(cells, take_cell(&cursor, separator));
}
