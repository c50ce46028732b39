/* Stores the suite reports of many nights and lanes in one SQLite file. docs/formats.md has its tables. */
#pragma once

#include <sqlite3.h>

#include "model/history.h"
#include "model/suite.h"

#define HISTORY_NAME "framelab-history.sqlite"

/* Returns NULL on failure. Close it with sqlite3_close(), which drops what was not committed. */
sqlite3 *history_open(const char *path, bool is_writing, struct error *error);
/* A report that is there already is left as it is. `lane` may be NULL for the report's own. */
bool history_add(sqlite3 *database, const struct suite_report *report, const char *digest, const char *lane,
                 bool *is_new, struct error *error);
bool history_commit(sqlite3 *database, struct error *error);

/* The lists hold globs. An empty list matches everything. */
struct history_query {
	struct strings lanes, scenarios, metrics;
	uint64_t last; /* values of each series; 0 for all */
	double threshold;
};

/* Also finds the change points. Call history_finish() even if this fails. */
bool history_read(sqlite3 *database, const struct history_query *query, struct history *history,
                  struct error *error);
