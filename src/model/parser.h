/* Describes how a program's own results become metrics. docs/manifest.md describes the kinds. */
#pragma once

#include <stdint.h>

#include "base/pattern.h"
#include "base/text.h"

enum parser_kind {
	PARSER_NONE,
	PARSER_KEY_VALUE,
	PARSER_CSV,
	PARSER_REGEX,
	PARSER_TAGGED_ROWS,
	PARSER_PERFETTO_SCOPES,
	PARSER_GOOGLE_BENCHMARK,
	PARSER_JSON,
	PARSER_KIND_COUNT
};

struct tagged_table {
	char *tag;
	struct strings columns, key, metrics;
	struct strings where; /* COLUMN=value; several for one column are alternatives */
	uint64_t rows;        /* 0: any number */
};

/* Each kind has only its own fields. */
struct parser {
	enum parser_kind kind;
	struct strings key, metrics, ignore, observe;
	char *header;
	char *frame;
	struct pattern *pattern;
	struct tagged_table *tables;
	size_t table_count;
};

void parser_finish(struct parser *parser);

extern const char *const parser_names[PARSER_KIND_COUNT];
