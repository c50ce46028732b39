#include "suite/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/compare/history_changes.h"
#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/order.h"
#include "base/writing.h"
#include "model/metrics.h"

#define AUTO_STATEMENT __attribute__((cleanup(statement_finish)))

enum {
	APPLICATION_ID = 0x666c6162, /* "flab" */
	HISTORY_SCHEMA = 1,
	TIMEOUT_MS = 10 * 60 * 1000
};

/* The points of a series lie together, as they are read together. */
static const char schema[] =
	"CREATE TABLE reports (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, lane TEXT NOT NULL, "
	"shard TEXT, started TEXT NOT NULL, git_commit TEXT, dirty INTEGER NOT NULL, host TEXT, hardware "
	"TEXT, compiler TEXT, percentile_method TEXT);"
	"CREATE TABLE scenarios (report INTEGER NOT NULL REFERENCES reports, scenario TEXT NOT NULL, status "
	"TEXT NOT NULL, definition TEXT, adapter TEXT, PRIMARY KEY (report, scenario)) WITHOUT ROWID;"
	"CREATE TABLE series (id INTEGER PRIMARY KEY, lane TEXT NOT NULL, scenario TEXT NOT NULL, metric "
	"TEXT NOT NULL, UNIQUE (lane, scenario, metric));"
	"CREATE TABLE points (series INTEGER NOT NULL REFERENCES series, report INTEGER NOT NULL REFERENCES "
	"reports, median REAL NOT NULL, min REAL NOT NULL, max REAL NOT NULL, PRIMARY KEY (series, report)) "
	"WITHOUT ROWID;";

static void statement_finish(sqlite3_stmt **statement)
{
	sqlite3_finalize(*statement);
}

static bool is_input_error(int code)
{
	switch (code) {
	case SQLITE_NOTADB:
	case SQLITE_CORRUPT:
	case SQLITE_CANTOPEN:
	case SQLITE_ERROR:
	case SQLITE_READONLY:
		return true;
	default:
		return false;
	}
}

static bool fail(sqlite3 *database, struct error *error)
{
	bool is_input = is_input_error(sqlite3_errcode(database));
	return error_set(error, is_input ? ERROR_INPUT : ERROR_SYSTEM, "%s", sqlite3_errmsg(database));
}

/* Returns NULL on failure, which the other calls pass on. */
static sqlite3_stmt *prepare(sqlite3 *database, const char *sql)
{
	sqlite3_stmt *statement = NULL;
	sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
	return statement;
}

/* Binds the texts to the first parameters, and takes one step. */
static int step_with(sqlite3_stmt *statement, const char *const *texts, int count)
{
	for (int i = 0; i < count; i++)
		sqlite3_bind_text(statement, i + 1, texts[i], -1, SQLITE_TRANSIENT);
	return sqlite3_step(statement);
}

static bool check_schema(sqlite3 *database, bool is_writing, struct error *error)
{
	AUTO_STATEMENT sqlite3_stmt *facts =
		prepare(database, "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
	                          "FROM pragma_application_id, pragma_user_version");
	if (!facts || sqlite3_step(facts) != SQLITE_ROW)
		return fail(database, error);
	int application = sqlite3_column_int(facts, 0);
	int version = sqlite3_column_int(facts, 1);
	bool is_empty = sqlite3_column_int(facts, 2) == 0 && application == 0;
	sqlite3_reset(facts);
	if (is_empty && is_writing) {
		AUTO_FREE char *sql = string_format("%sPRAGMA application_id = %d; PRAGMA user_version = %d",
		                                    schema, APPLICATION_ID, HISTORY_SCHEMA);
		if (sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
			return fail(database, error);
		return true;
	}
	if (application != APPLICATION_ID)
		return error_set(error, ERROR_INPUT,
		                 is_empty ? "it holds no report yet"
		                          : "this database is no framelab history");
	if (version <= HISTORY_SCHEMA)
		return true;
	error_set(error, ERROR_INPUT, "it has schema %d, and this framelab reads up to %d", version,
	          HISTORY_SCHEMA);
	return error_hint(error, "open it with a newer framelab");
}

/* The caller closes *database even if this fails. */
static bool begin_transaction(const char *file, bool is_writing, sqlite3 **database, struct error *error)
{
	/* A reader may have to undo what a killed writer left. SQLite falls back to reading only. */
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (is_writing ? SQLITE_OPEN_CREATE : 0);
	const char *begin = is_writing ? "PRAGMA cache_size = -65536; BEGIN IMMEDIATE" : "BEGIN";
	if (sqlite3_open_v2(file, database, flags, NULL) != SQLITE_OK)
		return fail(*database, error);
	if (sqlite3_busy_timeout(*database, TIMEOUT_MS) != SQLITE_OK)
		return fail(*database, error);
	if (sqlite3_exec(*database, begin, NULL, NULL, NULL) != SQLITE_OK)
		return fail(*database, error);
	return check_schema(*database, is_writing, error);
}

sqlite3 *history_open(const char *path, bool is_writing, struct error *error)
{
	sqlite3 *database = NULL;
	/* Not ":memory:" or a URI, whatever it is called. */
	AUTO_FREE char *file = path_from(".", path);
	AUTO_FREE char *folder = path_parent(path);
	if (is_writing && !folder_make_with_parents(folder, error))
		return NULL;
	if (!is_writing && !file_exists(path)) {
		error_set(error, ERROR_INPUT, "there is no history %s", path);
		error_hint(error, "`framelab history add` makes one; --db names another");
		return NULL;
	}
	if (begin_transaction(file, is_writing, &database, error))
		return database;
	error_add_context(error, "%s", path);
	sqlite3_close(database);
	return NULL;
}

static bool add_points(sqlite3 *database, int64_t report, const char *lane,
                       const struct scenario_result *scenario, struct error *error)
{
	AUTO_STATEMENT sqlite3_stmt *find =
		prepare(database, "SELECT id FROM series WHERE lane = ? AND scenario = ? AND metric = ?");
	AUTO_STATEMENT sqlite3_stmt *name =
		prepare(database, "INSERT INTO series (lane, scenario, metric) VALUES (?, ?, ?)");
	AUTO_STATEMENT sqlite3_stmt *point = prepare(database, "INSERT INTO points VALUES (?, ?, ?, ?, ?)");
	for (size_t i = 0; scenario->status == SCENARIO_PASSED && i < scenario->summary_count; i++) {
		const struct summary *summary = &scenario->summaries[i];
		const char *const key[] = {lane, scenario->id, summary->name};
		bool is_known = step_with(find, key, 3) == SQLITE_ROW;
		if (!is_known && step_with(name, key, 3) != SQLITE_DONE)
			return fail(database, error);
		sqlite3_bind_int64(point, 1,
		                   is_known ? sqlite3_column_int64(find, 0)
		                            : sqlite3_last_insert_rowid(database));
		sqlite3_bind_int64(point, 2, report);
		sqlite3_bind_double(point, 3, summary->median);
		sqlite3_bind_double(point, 4, summary->min);
		sqlite3_bind_double(point, 5, summary->max);
		if (sqlite3_step(point) != SQLITE_DONE)
			return fail(database, error);
		sqlite3_reset(find);
		sqlite3_reset(name);
		sqlite3_reset(point);
	}
	return true;
}

bool history_add(sqlite3 *database, const struct suite_report *report, const char *digest, const char *lane,
                 bool *is_new, struct error *error)
{
	AUTO_STATEMENT sqlite3_stmt *head =
		prepare(database, "INSERT INTO reports (digest, lane, shard, started, git_commit, host, "
	                          "hardware, compiler, percentile_method, dirty) VALUES (?, ?, ?, ?, ?, ?, "
	                          "?, ?, ?, ?) ON CONFLICT (digest) DO NOTHING");
	AUTO_STATEMENT sqlite3_stmt *row =
		prepare(database, "INSERT INTO scenarios (scenario, status, definition, adapter, report) "
	                          "VALUES (?, ?, ?, ?, ?)");
	AUTO_FREE char *hardware = suite_hardware(&report->host, &report->device);
	if (!lane)
		lane = report->lane ? report->lane : "default";
	const char *const facts[] = {digest,
	                             lane,
	                             report->shard,
	                             report->started,
	                             report->source.commit,
	                             report->host.name,
	                             hardware,
	                             report->compiler,
	                             report->percentile_method};
	if (!report->started)
		return error_set(error, ERROR_INPUT, "it lacks \"started\", which puts it in order");
	sqlite3_bind_int(head, ARRAY_LENGTH(facts) + 1, report->source.dirty);
	if (step_with(head, facts, ARRAY_LENGTH(facts)) != SQLITE_DONE)
		return fail(database, error);
	*is_new = sqlite3_changes(database) > 0;
	int64_t id = sqlite3_last_insert_rowid(database);
	for (size_t i = 0; *is_new && i < report->scenario_count; i++) {
		const struct scenario_result *scenario = &report->scenarios[i];
		sqlite3_reset(row);
		sqlite3_bind_int64(row, 5, id);
		if (step_with(row,
		              (const char *const[]){scenario->id, scenario_status_names[scenario->status],
		                                    scenario->definition, scenario->adapter},
		              4) != SQLITE_DONE)
			return fail(database, error);
		if (!add_points(database, id, lane, scenario, error))
			return false;
	}
	return true;
}

bool history_commit(sqlite3 *database, struct error *error)
{
	if (sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
		return fail(database, error);
	return true;
}

struct reader {
	sqlite3 *database;
	const struct history_query *query;
	struct history *history;
	struct map nights; /* by the report's id */
	int64_t *ids;      /* of the nights */
	sqlite3_stmt *points, *setup;
};

static const char *text_at(sqlite3_stmt *statement, int column)
{
	const char *text = (const char *)sqlite3_column_text(statement, column);
	return text ? text : "";
}

static bool read_nights(struct reader *reader)
{
	struct history *history = reader->history;
	AUTO_STATEMENT sqlite3_stmt *rows =
		prepare(reader->database, "SELECT id, started, git_commit FROM reports ORDER BY started, id");
	size_t count = 0;
	int status = 0;
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		*map_slot(&reader->nights, (uint64_t)sqlite3_column_int64(rows, 0)) = (uint32_t)count;
		*ARRAY_APPEND(reader->ids, count) = sqlite3_column_int64(rows, 0);
		*ARRAY_APPEND(history->nights, history->night_count) =
			(struct night){.started = string_copy(text_at(rows, 1)),
		                       .commit = *text_at(rows, 2) ? string_copy(text_at(rows, 2)) : NULL};
	}
	return status == SQLITE_DONE;
}

static bool is_earlier(const void *nights, uint32_t a, uint32_t b)
{
	return ((const uint32_t *)nights)[a] < ((const uint32_t *)nights)[b];
}

static bool read_points(const struct reader *reader, int64_t id, struct series *series)
{
	size_t kept = 0;
	int status = 0;
	sqlite3_reset(reader->points);
	sqlite3_bind_int64(reader->points, 1, id);
	while ((status = sqlite3_step(reader->points)) == SQLITE_ROW) {
		uint32_t night = map_get(&reader->nights, (uint64_t)sqlite3_column_int64(reader->points, 0));
		double value = sqlite3_column_double(reader->points, 1);
		if (night == MAP_ABSENT || !isfinite(value))
			continue;
		*ARRAY_APPEND(series->nights, kept) = night;
		*ARRAY_APPEND(series->values, series->count) = value;
	}
	AUTO_ORDER struct order order = order_find(kept, is_earlier, series->nights);
	order_apply(order, kept, series->nights, sizeof(*series->nights));
	order_apply(order, kept, series->values, sizeof(*series->values));
	if (reader->query->last && kept > reader->query->last) {
		series->count = reader->query->last;
		memmove(series->nights, series->nights + kept - series->count,
		        series->count * sizeof(*series->nights));
		memmove(series->values, series->values + kept - series->count,
		        series->count * sizeof(*series->values));
	}
	return status == SQLITE_DONE;
}

static bool has_new_setup(const struct reader *reader, const struct series *series,
                          const struct history_change *history_change)
{
	sqlite3_reset(reader->setup);
	sqlite3_bind_int64(reader->setup, 2, reader->ids[series->nights[history_change->first]]);
	sqlite3_bind_int64(reader->setup, 3, reader->ids[series->nights[history_change->last]]);
	if (step_with(reader->setup, (const char *const[]){series->scenario}, 1) != SQLITE_ROW)
		return false;
	return sqlite3_column_int(reader->setup, 0) > 1;
}

static bool is_asked(const struct strings *globs, const char *name)
{
	return globs->count == 0 || strings_match(globs, name);
}

static bool is_series_asked(const struct history_query *query, const char *lane, const char *scenario,
                            const char *metric)
{
	if (!is_asked(&query->lanes, lane) || !is_asked(&query->scenarios, scenario))
		return false;
	if (query->metrics.count == 0)
		return !metric_is_circumstantial(metric);
	return strings_match(&query->metrics, metric);
}

static bool read_series(const struct reader *reader)
{
	const struct history_query *query = reader->query;
	struct history *history = reader->history;
	AUTO_STATEMENT sqlite3_stmt *rows =
		prepare(reader->database,
	                "SELECT id, lane, scenario, metric FROM series ORDER BY lane, scenario, metric");
	int status = 0;
	while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
		if (!is_series_asked(query, text_at(rows, 1), text_at(rows, 2), text_at(rows, 3)))
			continue;
		struct series series = {0};
		bool is_read = read_points(reader, sqlite3_column_int64(rows, 0), &series);
		if (series.count > 0) {
			series.lane = string_copy(text_at(rows, 1));
			series.scenario = string_copy(text_at(rows, 2));
			series.metric = string_copy(text_at(rows, 3));
			history_changes_find(&series, query->threshold);
			*ARRAY_APPEND(history->series, history->series_count) = series;
		}
		if (!is_read)
			return false;
		for (size_t i = 0; i < series.history_change_count; i++)
			series.history_changes[i].has_new_setup =
				has_new_setup(reader, &series, &series.history_changes[i]);
	}
	return status == SQLITE_DONE;
}

bool history_read(sqlite3 *database, const struct history_query *query, struct history *history,
                  struct error *error)
{
	AUTO_STATEMENT sqlite3_stmt *points =
		prepare(database, "SELECT report, median FROM points WHERE series = ?");
	AUTO_STATEMENT sqlite3_stmt *setup =
		prepare(database, "SELECT count(*) FROM (SELECT DISTINCT hardware, compiler, "
	                          "percentile_method, definition, adapter FROM scenarios JOIN reports ON "
	                          "report = id WHERE scenario = ? AND report IN (?, ?))");
	struct reader reader = {
		.database = database, .query = query, .history = history, .points = points, .setup = setup};
	*history = (struct history){.threshold = query->threshold};
	bool is_read = points && setup;
	if (is_read)
		is_read = read_nights(&reader);
	if (is_read)
		is_read = read_series(&reader);
	if (!is_read)
		fail(database, error);
	map_finish(&reader.nights);
	free(reader.ids);
	return is_read;
}
