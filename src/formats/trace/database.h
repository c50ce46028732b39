/* Loads a trace into SQLite tables, and runs queries on them. docs/traces.md has their columns. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"
#include "model/table.h"
#include "model/trace.h"

struct database_frame {
	uint64_t number;
	int64_t start_ns, end_ns;
};

/* Creates a database in memory, with empty tables. */
sqlite3 *database_create(struct error *error);
/* Whether the first statement can be run. It needs no data, so a mistake shows before a trace is read. */
bool database_check(sqlite3 *database, const char *sql, struct error *error);
bool database_fill(sqlite3 *database, const struct trace *trace, const struct database_frame *frames,
                   size_t frame_count, struct error *error);

struct query_result {
	struct table table;
	struct column *columns;
	struct strings keys;
};

/* Runs every statement, and keeps the rows of the last that has columns. Needs finishing in any case. */
bool database_query(sqlite3 *database, const char *sql, struct query_result *result, struct error *error);
void query_result_finish(struct query_result *result);
