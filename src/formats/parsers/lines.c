/* The parsers for which a line is a result: key-value, csv and regex. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/words.h"
#include "formats/csv/csv_reader.h"
#include "formats/parsers/parsers.h"

static bool add_cell(struct parsed *parsed, const char *prefix, const char *name, const char *text,
                     struct error *error)
{
	double value = 0;
	if (!parsed_number(name, text, &value, error))
		return false;
	return parsed_add(parsed, prefix, name, value, error);
}

/* A value may be quoted, and may have a comma after it. */
static void split_tokens(const char *line, struct strings *keys, struct strings *values)
{
	for (line += strspn(line, " \t"); *line; line += strspn(line, " \t")) {
		size_t key_length = strcspn(line, "= \t");
		const char *value = line + key_length + (line[key_length] == '=');
		const char *quote = *value == '"' ? strchr(value + 1, '"') : NULL;
		size_t length = quote ? (size_t)(quote + 1 - value) : strcspn(value, " \t");
		if (line[key_length] == '=') {
			bool is_listed = length > 0 && strchr(",;", value[length - 1]);
			strings_add_owned(keys, string_copy_part(line, key_length));
			strings_add_owned(values, quote ? string_copy_part(value + 1, length - 2)
			                                : string_copy_part(value, length - is_listed));
		}
		line = value + length;
	}
}

static bool read_tokens(const struct parser *parser, const struct strings *keys, const struct strings *values,
                        struct parsed *parsed, struct error *error)
{
	for (size_t i = 0; i < parser->key.count; i++) {
		if (!strings_contain(keys, parser->key.items[i]))
			return true;
	}
	AUTO_FREE char *prefix = parsed_prefix(&parser->key, keys, values);
	for (size_t i = 0; i < parser->metrics.count; i++) {
		if (*prefix && !strings_contain(keys, parser->metrics.items[i]))
			return error_set(error, ERROR_WORKLOAD, "the sample is incomplete: it has no %s",
			                 parser->metrics.items[i]);
	}
	for (size_t i = 0; i < keys->count; i++) {
		if (strings_contain(&parser->metrics, keys->items[i]) &&
		    !add_cell(parsed, prefix, keys->items[i], values->items[i], error))
			return false;
	}
	return true;
}

bool key_value_read(const struct parser *parser, struct line_walk walk, struct parsed *parsed,
                    struct error *error)
{
	while (line_walk_step(&walk)) {
		struct strings keys = {0};
		struct strings values = {0};
		split_tokens(walk.line, &keys, &values);
		bool is_read = read_tokens(parser, &keys, &values, parsed, error);
		strings_finish(&keys);
		strings_finish(&values);
		if (!is_read)
			return line_walk_fail(&walk, error);
	}
	for (size_t i = 0; parser->key.count == 0 && i < parser->metrics.count; i++) {
		if (names_find(&parsed->names, parser->metrics.items[i]) == MAP_ABSENT)
			return error_set(error, ERROR_WORKLOAD, "no line has %s=", parser->metrics.items[i]);
	}
	AUTO_FREE char *keys = strings_join(&parser->key, "= and ");
	if (parsed->metrics.count == 0)
		return error_set(error, ERROR_WORKLOAD, "no line has %s=", keys);
	return true;
}

static bool is_ignored(const struct parser *parser, const struct strings *columns,
                       const struct strings *cells)
{
	for (size_t i = 0; i < parser->key.count; i++) {
		size_t column = strings_index(columns, parser->key.items[i]);
		if (column < cells->count && strings_contain(&parser->ignore, cells->items[column]))
			return true;
	}
	return false;
}

static bool check_row(const struct parser *parser, const struct strings *columns, const struct strings *cells,
                      struct error *error)
{
	double value = 0;
	if (cells->count != columns->count)
		return error_set(error, ERROR_WORKLOAD, "the row has %zu cells, and the header %zu",
		                 cells->count, columns->count);
	for (size_t i = 0; i < columns->count; i++) {
		if (strings_contain(&parser->metrics, columns->items[i]) &&
		    !parsed_number(columns->items[i], cells->items[i], &value, error))
			return false;
	}
	return true;
}

static bool add_row(const struct parser *parser, const struct strings *columns, const struct strings *cells,
                    struct parsed *parsed, struct error *error)
{
	AUTO_FREE char *prefix = parsed_prefix(&parser->key, columns, cells);
	for (size_t i = 0; i < columns->count; i++) {
		if (strings_contain(&parser->metrics, columns->items[i]) &&
		    !add_cell(parsed, prefix, columns->items[i], cells->items[i], error))
			return false;
	}
	return true;
}

static bool has_number(const struct strings *cells)
{
	struct error ignored;
	double value = 0;
	size_t i = 0;
	while (i < cells->count && !parsed_number("", cells->items[i], &value, &ignored))
		i++;
	return i < cells->count;
}

/* An empty line ends the table. A line without commas begins a gap of log lines, after which it may go on. */
enum table_place {
	BEFORE_TABLE,
	IN_TABLE,
	AFTER_GAP,
	AFTER_TABLE
};

static bool read_csv_line(const struct parser *parser, const struct strings *columns, const char *line,
                          enum table_place *place, struct parsed *parsed, struct error *error)
{
	struct strings cells = {0};
	bool is_read = true;
	if (strcmp(line, parser->header) == 0) {
		*place = IN_TABLE;
		return true;
	}
	if (*place == BEFORE_TABLE || *place == AFTER_TABLE)
		return true;
	csv_split(line, ',', &cells);
	bool is_log = cells.count != columns->count &&
	              (cells.count == 1 || (*place == AFTER_GAP && !has_number(&cells)));
	if (!*line)
		*place = parsed->metrics.count > 0 ? AFTER_TABLE : *place;
	else
		*place = is_log ? AFTER_GAP : IN_TABLE;
	if (*line && !is_log && !is_ignored(parser, columns, &cells)) {
		is_read = check_row(parser, columns, &cells, error);
		if (is_read)
			is_read = add_row(parser, columns, &cells, parsed, error);
	}
	strings_finish(&cells);
	return is_read;
}

bool csv_read(const struct parser *parser, struct line_walk walk, struct parsed *parsed, struct error *error)
{
	struct strings columns = {0};
	enum table_place place = BEFORE_TABLE;
	bool is_read = true;
	csv_split(parser->header, ',', &columns);
	for (const char *next = walk.next; is_read && line_walk_step(&walk); next = walk.next) {
		/* A table does not run on into the other stream. */
		if (next != walk.next && place != BEFORE_TABLE)
			place = AFTER_TABLE;
		is_read = read_csv_line(parser, &columns, walk.line, &place, parsed, error);
		if (!is_read)
			line_walk_fail(&walk, error);
	}
	strings_finish(&columns);
	if (!is_read)
		return false;
	if (parsed->metrics.count > 0)
		return true;
	if (place == BEFORE_TABLE)
		return error_set(error, ERROR_WORKLOAD, "no line is the header \"%s\"", parser->header);
	return error_set(error, ERROR_WORKLOAD, "no row follows the header \"%s\"", parser->header);
}

static bool read_groups(const struct strings *groups, struct parsed *parsed, struct error *error)
{
	AUTO_FREE char *label = string_copy(environment_get(groups, "label"));
	const char *trimmed = label ? string_trim(label) : "";
	AUTO_FREE char *prefix = string_format("%s%s", trimmed, *trimmed ? "/" : "");
	for (size_t i = 0; i < groups->count; i++) {
		AUTO_FREE char *name = string_copy_part(groups->items[i], strcspn(groups->items[i], "="));
		if (strcmp(name, "label") != 0 &&
		    !add_cell(parsed, prefix, name, groups->items[i] + strlen(name) + 1, error))
			return false;
	}
	return true;
}

bool regex_read(const struct parser *parser, struct line_walk walk, struct parsed *parsed,
                struct error *error)
{
	while (line_walk_step(&walk)) {
		struct strings groups = {0};
		bool is_read = false;
		if (pattern_capture(parser->pattern, walk.line, &groups) == PATTERN_TOO_HARD)
			error_set(error, ERROR_WORKLOAD, "the pattern takes too long to match");
		else
			is_read = read_groups(&groups, parsed, error);
		strings_finish(&groups);
		if (!is_read)
			return line_walk_fail(&walk, error);
	}
	if (parsed->metrics.count == 0)
		return error_set(error, ERROR_WORKLOAD, "no line starts with a match of %s",
		                 pattern_text(parser->pattern));
	return true;
}
