#include "formats/json/rankings_json.h"

#include <math.h>

#include "formats/table_formats.h"

void json_put_rankings(json_t *object, const struct rankings *rankings)
{
	json_t *tables = json_object();
	for (size_t i = 0; i < RANKING_COUNT; i++) {
		if (rankings->tables[i].columns)
			json_put(tables, ranking_facts[i].key, table_to_json(&rankings->tables[i]));
	}
	if (json_object_size(tables) > 0)
		json_put(object, "probes", json_incref(tables));
	json_decref(tables);
}

static bool get_row(const json_t *object, void *into, struct error *error)
{
	struct table *table = into;
	const char *wrong = NULL;
	for (const struct column *column = table->columns; column < table->columns + table->column_count;
	     column++) {
		const json_t *value = json_object_get(object, column->key);
		bool is_given = value && !json_is_null(value);
		bool has_right_type =
			column->kind == COLUMN_TEXT ? json_is_string(value) : json_is_number(value);
		if (is_given && !has_right_type)
			wrong = column->key;
		if (column->kind == COLUMN_TEXT)
			table_text(table, json_string_value(value));
		else
			table_real(table, json_is_number(value) ? json_number_value(value) : NAN);
	}
	if (wrong)
		return error_set(error, ERROR_INPUT, "\"%s\" is of the wrong type", wrong);
	return true;
}

bool json_get_table(const json_t *object, const char *key, struct table *table, struct error *error)
{
	return json_get_each(object, key, get_row, table, error);
}

bool json_get_rankings(const json_t *object, struct rankings *rankings, struct error *error)
{
	json_t *tables = NULL;
	if (!json_get_member(object, "probes", JSON_OBJECT, &tables, error))
		return false;
	for (size_t i = 0; tables && i < RANKING_COUNT; i++) {
		if (!json_object_get(tables, ranking_facts[i].key))
			continue;
		if (!json_get_table(tables, ranking_facts[i].key, rankings_open(rankings, i), error))
			return false;
	}
	return true;
}
