/* Reads a scenario's "parser". */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/csv/csv_reader.h"
#include "suite/manifest_reader.h"

static void check_unique(const struct section *section, const char *key, const struct strings *list)
{
	for (size_t i = 0; i < list->count; i++) {
		if (strings_index(list, list->items[i]) < i || !*list->items[i])
			section_refuse(section, key,
			               *list->items[i] ? "\"%s\" has \"%s\" twice"
			                               : "\"%s\" has an empty name%s",
			               key, list->items[i]);
	}
}

static void check_column(const struct section *section, const char *key, const char *name,
                         const struct strings *columns)
{
	if (columns->count == 0 || strings_contain(columns, name))
		return;
	AUTO_FREE char *all = strings_join(columns, ", ");
	section_refuse(section, key, "\"%s\" names \"%s\", which is no column", key, name)->hint =
		string_format("the columns are %s", all);
}

/* `columns` is empty where any name may come. */
static void read_key_and_metrics(const struct section *section, const char *key_name,
                                 const struct strings *columns, struct strings *key, struct strings *metrics)
{
	section_list(section, key_name, key);
	if (section_require(section, "metrics"))
		section_list(section, "metrics", metrics);
	check_unique(section, key_name, key);
	check_unique(section, "metrics", metrics);
	for (size_t i = 0; i < key->count; i++)
		check_column(section, key_name, key->items[i], columns);
	for (size_t i = 0; i < metrics->count; i++) {
		check_column(section, "metrics", metrics->items[i], columns);
		if (strings_contain(key, metrics->items[i]))
			section_refuse(section, "metrics", "\"%s\" is in both \"%s\" and \"metrics\"",
			               metrics->items[i], key_name);
	}
}

static void read_csv(const struct section *section, struct parser *parser)
{
	struct strings parts = {0};
	struct strings columns = {0};
	if (section_require(section, "header"))
		section_list(section, "header", &parts);
	AUTO_FREE char *header = strings_join(&parts, ",");
	parser->header = string_copy(string_trim(header));
	if (parts.count > 0)
		csv_split(parser->header, ',', &columns);
	section_list(section, "ignore", &parser->ignore);
	read_key_and_metrics(section, "key", &columns, &parser->key, &parser->metrics);
	if (parser->ignore.count > 0 && parser->key.count == 0)
		section_refuse(section, "ignore", "\"ignore\" needs a \"key\"");
	strings_finish(&parts);
	strings_finish(&columns);
}

static void read_regex(const struct section *section, struct parser *parser)
{
	struct strings groups = {0};
	struct error error;
	if (!section_require(section, "pattern"))
		return;
	AUTO_FREE char *source = section_text(section, "pattern");
	if (!source)
		return;
	parser->pattern = pattern_create(source, &error);
	if (!parser->pattern) {
		section_refuse_error(section, "pattern", &error);
		return;
	}
	pattern_group_names(parser->pattern, &groups);
	if (groups.count == strings_contain(&groups, "label"))
		section_refuse(section, "pattern", "the pattern has no named group for a metric")->hint =
			string_copy("for example: (?P<label>\\w+): (?P<median_ns>\\d+)");
	strings_finish(&groups);
}

static void read_where(const struct section *section, struct tagged_table *table)
{
	const char *column = NULL;
	json_t *wanted = NULL;
	json_t *where = section_object(section, "where");
	json_object_foreach (where, column, wanted) {
		check_column(section, "where", column, &table->columns);
		for (size_t i = 0; i < MAX(json_array_size(wanted), 1); i++) {
			AUTO_FREE char *text =
				scalar_text(json_is_array(wanted) ? json_array_get(wanted, i) : wanted);
			if (text)
				strings_add_owned(&table->where, string_format("%s=%s", column, text));
			else
				section_refuse(section, "where",
				               "where: \"%s\" should be a value or a list of values", column);
		}
	}
}

static void read_table(const struct section *section, struct tagged_table *table)
{
	section_check_keys(section,
	                   (const char *const[]){"tag", "columns", "key", "metrics", "where", "rows", NULL},
	                   NULL);
	if (section_require(section, "tag"))
		table->tag = section_text(section, "tag");
	if (section_require(section, "columns"))
		section_list(section, "columns", &table->columns);
	check_unique(section, "columns", &table->columns);
	/* A list that was copied from a header line has the tag in it. */
	if (table->columns.count > 1 && string_equal(table->columns.items[0], table->tag))
		strings_remove(&table->columns, 0);
	read_key_and_metrics(section, "key", &table->columns, &table->key, &table->metrics);
	read_where(section, table);
	section_count(section, "rows", 1, UINT32_MAX, &table->rows);
}

static void read_tagged_rows(const struct section *section, struct parser *parser)
{
	json_t *tables = NULL;
	if (section_require(section, "tables"))
		tables = section_value(section, "tables");
	json_t *observe = section_value(section, "observe");
	json_t *item = NULL;
	const char *name = NULL;
	size_t index = 0;
	if (tables && !json_is_array(tables))
		section_refuse(section, "tables", "\"tables\" should be a list of objects");
	json_array_foreach (tables, index, item) {
		struct section table = section_open(section->manifest, section->document, item,
		                                    string_format("%stables[%zu]: ", section->place, index));
		if (json_is_object(item))
			read_table(&table, ARRAY_APPEND(parser->tables, parser->table_count));
		else
			section_refuse(section, "tables", "tables[%zu] should be an object", index);
		section_close(&table);
	}
	if (!json_is_object(observe))
		section_list(section, "observe", &parser->observe);
	json_object_foreach (observe, name, item)
		strings_add(&parser->observe, json_is_string(item) ? json_string_value(item) : "");
	check_unique(section, "observe", &parser->observe);
	for (size_t i = 0; i < parser->table_count; i++) {
		if (parser->tables[i].tag && strings_contain(&parser->observe, parser->tables[i].tag))
			section_refuse(section, "observe", "\"%s\" is both a table's tag and an observed one",
			               parser->tables[i].tag);
	}
}

static enum parser_kind read_kind(const struct section *section)
{
	if (!section_require(section, "kind"))
		return PARSER_KIND_COUNT;
	AUTO_FREE char *kind = section_text(section, "kind");
	if (!kind)
		return PARSER_KIND_COUNT;
	for (enum parser_kind i = 0; i < PARSER_KIND_COUNT; i++) {
		if (strcasecmp(kind, parser_names[i]) == 0)
			return i;
	}
	const char *closest = string_closest(kind, parser_names, PARSER_KIND_COUNT);
	AUTO_FREE char *all = choices_join(~1U, parser_names, PARSER_KIND_COUNT);
	struct problem *problem = section_refuse(section, "kind", "unknown kind \"%s\"", kind);
	if (closest)
		problem->hint = string_format("did you mean \"%s\"?", closest);
	else
		problem->hint = string_format("the kinds are %s", all);
	return PARSER_KIND_COUNT;
}

void manifest_read_parser(const struct section *scenario, struct parser *parser)
{
	static const char *const keys[PARSER_KIND_COUNT][6] = {
		[PARSER_NONE] = {"kind"},
		[PARSER_KEY_VALUE] = {"kind", "identity", "metrics"},
		[PARSER_CSV] = {"kind", "header", "key", "metrics", "ignore"},
		[PARSER_REGEX] = {"kind", "pattern"},
		[PARSER_TAGGED_ROWS] = {"kind", "tables", "observe"},
		[PARSER_PERFETTO_SCOPES] = {"kind", "frame"},
		[PARSER_GOOGLE_BENCHMARK] = {"kind"},
		[PARSER_JSON] = {"kind", "metrics"},
	};
	json_t *object = section_value(scenario, "parser");
	if (object && !json_is_object(object))
		section_refuse(scenario, "parser",
		               "\"parser\" should be an object, such as {\"kind\": \"json\"}");
	if (!json_is_object(object))
		return;
	struct section section = section_open(scenario->manifest, scenario->document, object,
	                                      string_format("%sparser: ", scenario->place));
	enum parser_kind kind = read_kind(&section);
	parser->kind = kind % PARSER_KIND_COUNT;
	if (kind != PARSER_KIND_COUNT)
		section_check_keys(&section, keys[kind], NULL);
	if (kind == PARSER_KEY_VALUE)
		read_key_and_metrics(&section, "identity", &(struct strings){0}, &parser->key,
		                     &parser->metrics);
	else if (kind == PARSER_CSV)
		read_csv(&section, parser);
	else if (kind == PARSER_REGEX)
		read_regex(&section, parser);
	else if (kind == PARSER_TAGGED_ROWS)
		read_tagged_rows(&section, parser);
	else if (kind == PARSER_PERFETTO_SCOPES)
		parser->frame = section_text(&section, "frame");
	else if (kind == PARSER_JSON)
		section_list(&section, "metrics", &parser->metrics);
	section_close(&section);
}
