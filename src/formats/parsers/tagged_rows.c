/* Rows of raw samples that begin with a tag, summed up by key. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/csv/csv_reader.h"
#include "formats/parsers/parsers.h"
#include "stats/summary.h"

/* The rows of one key: a value for each metric, row after row. */
struct group {
	double *values;
	size_t count;
};

struct gathering {
	const struct tagged_table *table;
	struct names prefixes; /* numbered from 1, as the groups are from 0 */
	struct group *groups;
	size_t group_count;
	uint64_t rows;
};

static bool are_alike(const char *cell, const char *wanted)
{
	struct error ignored;
	double values[2];
	if (strcmp(cell, wanted) == 0)
		return true;
	if (!parsed_number("", cell, &values[0], &ignored))
		return false;
	if (!parsed_number("", wanted, &values[1], &ignored))
		return false;
	return values[0] == values[1];
}

static bool is_wanted(const struct tagged_table *table, const struct strings *cells)
{
	for (size_t column = 0; column < cells->count; column++) {
		AUTO_FREE char *start = string_format("%s=", table->columns.items[column]);
		bool has_rule = false;
		bool is_met = false;
		for (size_t i = 0; i < table->where.count; i++) {
			if (!string_starts_with(table->where.items[i], start))
				continue;
			has_rule = true;
			is_met = is_met ||
			         are_alike(cells->items[column], table->where.items[i] + strlen(start));
		}
		if (has_rule && !is_met)
			return false;
	}
	return true;
}

static bool add_row(struct gathering *gathering, const struct strings *cells, struct error *error)
{
	const struct tagged_table *table = gathering->table;
	bool is_header = cells->count == table->columns.count;
	if (!is_header)
		return error_set(error, ERROR_WORKLOAD,
		                 "the row has %zu cells after its tag, and the table %zu columns",
		                 cells->count, table->columns.count);
	for (size_t i = 0; i < cells->count; i++)
		is_header = is_header && strcmp(cells->items[i], table->columns.items[i]) == 0;
	gathering->rows += !is_header;
	if (is_header || !is_wanted(table, cells))
		return true;
	AUTO_FREE char *keys = parsed_prefix(&table->key, &table->columns, cells);
	AUTO_FREE char *prefix = string_format("%s/%s", table->tag, keys);
	uint32_t number = names_add_string(&gathering->prefixes, prefix);
	if (number > gathering->group_count)
		ARRAY_APPEND(gathering->groups, gathering->group_count);
	struct group *group = &gathering->groups[number - 1];
	for (size_t i = 0; i < table->metrics.count; i++) {
		const char *name = table->metrics.items[i];
		if (!parsed_number(name, cells->items[strings_index(&table->columns, name)],
		                   ARRAY_APPEND(group->values, group->count), error))
			return false;
	}
	return true;
}

/* The unit stays last: gpu_ns gives gpu_median_ns, and draws gives draws_median. */
static char *name_figure(const char *column, const char *figure)
{
	static const char *const units[] = {"_ns", "_us", "_ms", "_s", "_bytes", "_hz", "_fps", "_j", "_w"};
	const char *unit = "";
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		unit = string_ends_with(column, units[i]) ? units[i] : unit;
	return string_format("%.*s_%s%s", (int)(strlen(column) - strlen(unit)), column, figure, unit);
}

static bool sum_up(const struct gathering *gathering, size_t index, struct parsed *parsed,
                   struct error *error)
{
	const struct strings *metrics = &gathering->table->metrics;
	const struct group *group = &gathering->groups[index];
	const char *prefix = names_text(&gathering->prefixes, (uint32_t)index + 1);
	size_t rows = group->count / metrics->count;
	AUTO_FREE double *values = memory_zeroed(rows, sizeof(*values));
	for (size_t m = 0; m < metrics->count; m++) {
		AUTO_FREE char *median = name_figure(metrics->items[m], "median");
		AUTO_FREE char *p95 = name_figure(metrics->items[m], "p95");
		for (size_t row = 0; row < rows; row++)
			values[row] = group->values[row * metrics->count + m];
		if (!parsed_add(parsed, prefix, median, summary_select(values, rows, 500), error))
			return false;
		if (!parsed_add(parsed, prefix, p95, summary_select(values, rows, 950), error))
			return false;
	}
	return parsed_add(parsed, prefix, "samples", (double)rows, error);
}

static bool gather(struct gathering *gathering, struct line_walk walk, struct error *error)
{
	const struct tagged_table *table = gathering->table;
	AUTO_FREE char *start = string_format("%s,", table->tag);
	while (line_walk_step(&walk)) {
		struct strings cells = {0};
		if (!string_starts_with(walk.line, start))
			continue;
		csv_split(walk.line + strlen(start), ',', &cells);
		bool is_added = add_row(gathering, &cells, error);
		strings_finish(&cells);
		if (!is_added)
			return line_walk_fail(&walk, error);
	}
	if (table->rows && gathering->rows != table->rows)
		return error_set(error, ERROR_WORKLOAD,
		                 "the sample set is not whole: %s has %" PRIu64
		                 " rows, and \"rows\" says %" PRIu64,
		                 table->tag, gathering->rows, table->rows);
	if (gathering->group_count > 0)
		return true;
	if (gathering->rows)
		return error_set(error, ERROR_WORKLOAD, "\"where\" leaves no row of %s", table->tag);
	return error_set(error, ERROR_WORKLOAD, "no line starts with \"%s,\"", table->tag);
}

static bool observe(const char *tag, struct line_walk walk, struct parsed *parsed, struct error *error)
{
	size_t length = strlen(tag);
	size_t count = 0;
	while (line_walk_step(&walk)) {
		if (!string_starts_with(walk.line, tag) || (walk.line[length] && walk.line[length] != ','))
			continue;
		if (count++ == 0)
			strings_add_owned(&parsed->observed,
			                  string_format("%s=%s", tag,
			                                walk.line + length + (walk.line[length] != '\0')));
	}
	if (count != 1)
		return error_set(error, ERROR_WORKLOAD,
		                 "the observed tag %s must start one line, and starts %zu", tag, count);
	return true;
}

bool tagged_rows_read(const struct parser *parser, struct line_walk walk, struct parsed *parsed,
                      struct error *error)
{
	bool is_read = true;
	for (size_t t = 0; is_read && t < parser->table_count; t++) {
		struct gathering gathering = {.table = &parser->tables[t]};
		is_read = gather(&gathering, walk, error);
		for (size_t i = 0; i < gathering.group_count; i++) {
			if (is_read)
				is_read = sum_up(&gathering, i, parsed, error);
			free(gathering.groups[i].values);
		}
		free(gathering.groups);
		names_finish(&gathering.prefixes);
	}
	for (size_t i = 0; is_read && i < parser->observe.count; i++)
		is_read = observe(parser->observe.items[i], walk, parsed, error);
	return is_read;
}
