#include "formats/trace/database.h"

#include <string.h>

#include "base/escape.h"
#include "base/search.h"
#include "formats/trace/arguments.h"
#include "model/trace_walk.h"

#define TABLES "slices, instants, frames, counters, threads, tracks and processes"
#define PLACE_COLUMNS "name TEXT, ts INTEGER, track INTEGER, pid INTEGER, tid INTEGER, frame INTEGER"
#define SLICE_COLUMNS                                                                                        \
	"id INTEGER PRIMARY KEY, " PLACE_COLUMNS ", parent INTEGER, depth INTEGER, category TEXT, args TEXT"

static const char schema[] =
	"CREATE TABLE processes(pid INTEGER, name TEXT);"
	"CREATE TABLE threads(pid INTEGER, tid INTEGER, name TEXT, process TEXT);"
	"CREATE TABLE tracks(id INTEGER PRIMARY KEY, kind TEXT, name TEXT, pid INTEGER, tid INTEGER);"
	"CREATE TABLE frames(frame INTEGER PRIMARY KEY, ts INTEGER, dur INTEGER);"
	"CREATE TABLE slices(" SLICE_COLUMNS ", dur INTEGER, self INTEGER);"
	"CREATE TABLE instants(" SLICE_COLUMNS ");"
	"CREATE TABLE counters(value REAL, " PLACE_COLUMNS ");";

enum sql_table {
	PROCESSES,
	THREADS,
	TRACKS,
	FRAMES,
	SLICES,
	INSTANTS,
	COUNTERS,
	TABLE_COUNT
};

static const char *const insertions[TABLE_COUNT] = {
	"INSERT INTO processes VALUES(?,?)",
	"INSERT INTO threads VALUES(?,?,?,?)",
	"INSERT INTO tracks VALUES(?,?,?,?,?)",
	"INSERT INTO frames VALUES(?,?,?)",
	"INSERT INTO slices VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?)",
	"INSERT INTO instants VALUES(?,?,?,?,?,?,?,?,?,?,?)",
	"INSERT INTO counters VALUES(?,?,?,?,?,?,?)",
};

struct filling {
	const struct trace *trace;
	const struct database_frame *frames;
	size_t frame_count;
	sqlite3_stmt *statements[TABLE_COUNT];
	sqlite3_stmt *row;
	int column;
	bool has_failed;
	int64_t next_id;
};

static void begin_row(struct filling *filling, enum sql_table table)
{
	filling->row = filling->statements[table];
	filling->column = 0;
}

static void put_integer(struct filling *filling, bool is_known, int64_t value)
{
	if (is_known)
		sqlite3_bind_int64(filling->row, ++filling->column, value);
	else
		sqlite3_bind_null(filling->row, ++filling->column);
}

/* Empty text is null. It has to stay until the row ends. */
static void put_text(struct filling *filling, const char *text, size_t length)
{
	sqlite3_bind_text(filling->row, ++filling->column, length ? text : NULL, (int)length, SQLITE_STATIC);
}

static void put_name(struct filling *filling, uint32_t name)
{
	put_text(filling, trace_name(filling->trace, name), strlen(trace_name(filling->trace, name)));
}

static void put_owner(struct filling *filling, uint32_t process, uint32_t thread)
{
	put_integer(filling, process != TRACE_NONE,
	            process != TRACE_NONE ? filling->trace->processes[process].pid : 0);
	put_integer(filling, thread != TRACE_NONE,
	            thread != TRACE_NONE ? filling->trace->threads[thread].tid : 0);
}

static void end_row(struct filling *filling)
{
	if (sqlite3_step(filling->row) != SQLITE_DONE)
		filling->has_failed = true;
	sqlite3_reset(filling->row);
}

/* The name, time, track, process, thread and frame. */
static void put_place(struct filling *filling, const struct track *track, uint32_t name, int64_t time_ns)
{
	size_t begun = COUNT_UP_TO(filling->frames, filling->frame_count, start_ns, time_ns);
	bool is_in_frame = begun > 0 && time_ns < filling->frames[begun - 1].end_ns;
	put_name(filling, name);
	put_integer(filling, true, time_ns);
	put_integer(filling, true, track - filling->trace->tracks);
	put_owner(filling, track_process(filling->trace, track), track->thread);
	put_integer(filling, is_in_frame, is_in_frame ? (int64_t)filling->frames[begun - 1].number : 0);
}

static inline void add_self(void *self_ns, uint32_t slice, int64_t from_ns, int64_t to_ns)
{
	if (slice != TRACE_NONE)
		((int64_t *)self_ns)[slice] += to_ns - from_ns;
}

static void fill_slices(struct filling *filling, const struct track *track)
{
	AUTO_FREE int64_t *self_ns = memory_zeroed(track->count, sizeof(*self_ns));
	AUTO_FREE uint32_t *depths = memory_zeroed(track->count, sizeof(*depths));
	track_walk_self(track, add_self, self_ns);
	for (size_t i = 0; i < track->count; i++) {
		struct detail detail = trace_detail(filling->trace, track, i);
		json_t *arguments = arguments_parse(&detail);
		AUTO_FREE char *text = arguments ? json_dumps(arguments, JSON_COMPACT) : NULL;
		json_decref(arguments);
		depths[i] = slice_is_root(track, i) ? 0 : depths[track->parents[i]] + 1;
		begin_row(filling, track->duration_ns[i] == SLICE_INSTANT ? INSTANTS : SLICES);
		put_integer(filling, true, filling->next_id + (int64_t)i);
		put_place(filling, track, track->names[i], track->start_ns[i]);
		put_integer(filling, !slice_is_root(track, i), filling->next_id + track->parents[i]);
		put_integer(filling, true, depths[i]);
		put_text(filling, detail.category, detail.category_length);
		put_text(filling, text, text ? strlen(text) : 0);
		if (track->duration_ns[i] != SLICE_INSTANT) {
			put_integer(filling, track->duration_ns[i] >= 0, track->duration_ns[i]);
			put_integer(filling, track->duration_ns[i] >= 0, self_ns[i]);
		}
		end_row(filling);
	}
	filling->next_id += (int64_t)track->count;
}

static void fill_track(struct filling *filling, const struct track *track)
{
	static const char *const kinds[] = {
		[TRACK_THREAD] = "thread", [TRACK_ASYNC] = "async", [TRACK_COUNTER] = "counter"};
	begin_row(filling, TRACKS);
	put_integer(filling, true, track - filling->trace->tracks);
	put_text(filling, kinds[track->kind], strlen(kinds[track->kind]));
	put_name(filling,
	         track->kind == TRACK_THREAD ? filling->trace->threads[track->thread].name : track->name);
	put_owner(filling, track_process(filling->trace, track), track->thread);
	end_row(filling);
	if (track->kind != TRACK_COUNTER)
		fill_slices(filling, track);
	for (size_t i = 0; track->kind == TRACK_COUNTER && i < track->count; i++) {
		begin_row(filling, COUNTERS);
		sqlite3_bind_double(filling->row, ++filling->column, track->values[i]);
		put_place(filling, track, track->name, track->start_ns[i]);
		end_row(filling);
	}
}

static void fill_all(struct filling *filling)
{
	const struct trace *trace = filling->trace;
	struct map listed = {0};
	for (size_t i = 0; i < trace->process_count; i++) {
		begin_row(filling, PROCESSES);
		put_integer(filling, true, trace->processes[i].pid);
		put_name(filling, trace->processes[i].name);
		end_row(filling);
	}
	for (uint32_t i = 0; i < trace->thread_count; i++) {
		const struct trace_thread *thread = &trace->threads[i];
		/* A thread that both the kernel and the program named must not double the rows of a join. */
		size_t known = listed.count;
		if (map_number(&listed, hash_pair(thread->process, (uint64_t)thread->tid)) < known)
			continue;
		begin_row(filling, THREADS);
		put_owner(filling, thread->process, i);
		put_name(filling, thread->name);
		put_name(filling, thread->process == TRACE_NONE ? 0 : trace->processes[thread->process].name);
		end_row(filling);
	}
	for (size_t i = 0; i < filling->frame_count; i++) {
		begin_row(filling, FRAMES);
		put_integer(filling, true, (int64_t)filling->frames[i].number);
		put_integer(filling, true, filling->frames[i].start_ns);
		put_integer(filling, true, filling->frames[i].end_ns - filling->frames[i].start_ns);
		end_row(filling);
	}
	for (size_t i = 0; i < trace->track_count; i++)
		fill_track(filling, &trace->tracks[i]);
	map_finish(&listed);
}

/* VACUUM INTO attaches its file too. The pragmas that name a folder would move temporary files. */
static int keep_in_memory(void *unused, int action, const char *subject, const char *argument,
                          const char *database, const char *trigger)
{
	bool names_folder = action == SQLITE_PRAGMA && strcasestr(subject, "_directory");
	return action == SQLITE_ATTACH || names_folder ? SQLITE_DENY : SQLITE_OK;
}

sqlite3 *database_create(struct error *error)
{
	sqlite3 *database = NULL;
	int status = sqlite3_open(":memory:", &database);
	if (status == SQLITE_OK)
		status = sqlite3_exec(database, schema, NULL, NULL, NULL);
	if (status == SQLITE_OK)
		status = sqlite3_set_authorizer(database, keep_in_memory, NULL);
	if (status == SQLITE_OK)
		return database;
	error_set(error, ERROR_SYSTEM, "SQLite: %s", sqlite3_errmsg(database));
	sqlite3_close(database);
	return NULL;
}

bool database_fill(sqlite3 *database, const struct trace *trace, const struct database_frame *frames,
                   size_t frame_count, struct error *error)
{
	struct filling filling = {.trace = trace, .frames = frames, .frame_count = frame_count};
	filling.has_failed =
		sqlite3_exec(database, "PRAGMA journal_mode=OFF; BEGIN", NULL, NULL, NULL) != SQLITE_OK;
	for (size_t i = 0; i < TABLE_COUNT; i++) {
		if (sqlite3_prepare_v2(database, insertions[i], -1, &filling.statements[i], NULL) !=
		    SQLITE_OK)
			filling.has_failed = true;
	}
	if (!filling.has_failed)
		fill_all(&filling);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		sqlite3_finalize(filling.statements[i]);
	if (!filling.has_failed)
		filling.has_failed = sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) != SQLITE_OK;
	if (filling.has_failed)
		return error_set(error, ERROR_SYSTEM, "SQLite could not take the trace: %s",
		                 sqlite3_errmsg(database));
	return true;
}

static bool refuse(sqlite3 *database, struct error *error)
{
	const char *message = sqlite3_errmsg(database);
	if (sqlite3_errcode(database) == SQLITE_AUTH)
		return error_set(error, ERROR_INPUT, "SQL: a query may not open or write any file");
	error_set(error, ERROR_INPUT, "SQL: %s", message);
	if (string_starts_with(message, "no such"))
		error_hint(error,
		           "the tables are " TABLES "; `SELECT sql FROM sqlite_master` shows their columns");
	return false;
}

bool database_check(sqlite3 *database, const char *sql, struct error *error)
{
	sqlite3_stmt *statement = NULL;
	if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
		return refuse(database, error);
	if (!statement)
		return error_set(error, ERROR_INPUT, "the query is empty");
	sqlite3_finalize(statement);
	return true;
}

static void take_columns(sqlite3_stmt *statement, struct query_result *result)
{
	size_t count = (size_t)sqlite3_column_count(statement);
	query_result_finish(result);
	result->columns = memory_zeroed(count, sizeof(*result->columns));
	result->table = (struct table){.columns = result->columns, .column_count = count};
	for (size_t i = 0; i < count; i++) {
		char *key = escape_utf8(sqlite3_column_name(statement, (int)i));
		/* A JSON object would lose one of two columns with the same name. */
		while (strings_contain(&result->keys, key)) {
			char *longer = string_format("%s:%zu", key, i + 1);
			free(key);
			key = longer;
		}
		strings_add_owned(&result->keys, key);
		result->columns[i] = (struct column){.key = key, .title = key, .kind = COLUMN_EXACT};
	}
}

static void take_row(sqlite3_stmt *statement, struct query_result *result)
{
	for (int i = 0; i < (int)result->table.column_count; i++) {
		int type = sqlite3_column_type(statement, i);
		if (type == SQLITE_INTEGER)
			table_integer(&result->table, sqlite3_column_int64(statement, i));
		else if (type == SQLITE_FLOAT)
			table_real(&result->table, sqlite3_column_double(statement, i));
		else
			table_text(&result->table, (const char *)sqlite3_column_text(statement, i));
		if (type == SQLITE_TEXT)
			result->columns[i].kind = COLUMN_TEXT;
	}
}

bool database_query(sqlite3 *database, const char *sql, struct query_result *result, struct error *error)
{
	*result = (struct query_result){0};
	while (*sql) {
		sqlite3_stmt *statement = NULL;
		int status = sqlite3_prepare_v2(database, sql, -1, &statement, &sql);
		if (statement && sqlite3_column_count(statement) > 0)
			take_columns(statement, result);
		while (statement && (status = sqlite3_step(statement)) == SQLITE_ROW)
			take_row(statement, result);
		bool is_done = status == SQLITE_OK || status == SQLITE_DONE;
		if (!is_done)
			refuse(database, error);
		sqlite3_finalize(statement);
		if (!is_done)
			return false;
	}
	return true;
}

void query_result_finish(struct query_result *result)
{
	table_finish(&result->table);
	strings_finish(&result->keys);
	free(result->columns);
	result->columns = NULL;
}
