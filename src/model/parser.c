#include "model/parser.h"

#include <stdlib.h>

const char *const parser_names[PARSER_KIND_COUNT] = {
	"none", "key-value", "csv", "regex", "tagged-rows", "perfetto-scopes", "google-benchmark", "json"};

void parser_finish(struct parser *parser)
{
	for (size_t i = 0; i < parser->table_count; i++) {
		struct tagged_table *table = &parser->tables[i];
		free(table->tag);
		strings_finish(&table->columns);
		strings_finish(&table->key);
		strings_finish(&table->metrics);
		strings_finish(&table->where);
	}
	free(parser->tables);
	strings_finish(&parser->key);
	strings_finish(&parser->metrics);
	strings_finish(&parser->ignore);
	strings_finish(&parser->observe);
	free(parser->header);
	free(parser->frame);
	pattern_destroy(parser->pattern);
	*parser = (struct parser){0};
}
