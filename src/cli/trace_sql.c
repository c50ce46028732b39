#include "base/memory.h"
#include "cli/commands.h"
#include "cli/tracing.h"
#include "formats/table_formats.h"
#include "formats/trace/database.h"
#include "formats/trace/files.h"
#include "report/table_report.h"

static char *read_query(const char *operand, struct error *error)
{
	if (!string_equal(operand, "-"))
		return string_copy(operand);
	struct input *input = input_open(operand, error);
	char *query = NULL;
	if (input && input_need(input, INPUT_LONGEST_LINE + 1))
		error_set(error, ERROR_INPUT, "the query is over the limit of 16 MiB");
	else if (input && input->has_failed)
		*error = input->error;
	else if (input)
		query = string_copy(input->next);
	input_destroy(input);
	return query;
}

static bool fill(sqlite3 *database, const struct opened_trace *opened, struct error *error)
{
	const struct trace_view *view = &opened->view;
	AUTO_FREE struct database_frame *frames = memory_zeroed(view->frame_count, sizeof(*frames));
	for (size_t i = 0; i < view->frame_count; i++)
		frames[i] = (struct database_frame){.number = view->frames[i].number,
		                                    .start_ns = view->frames[i].start_ns,
		                                    .end_ns = view->frames[i].end_ns};
	return database_fill(database, &opened->trace, frames, view->frame_count, error);
}

static int print(const struct tracing *settings, const struct opened_trace *opened, const struct table *table)
{
	if (settings->csv)
		return tracing_print_csv(table, opened, 1);
	if (settings->output.json) {
		json_t *document = tracing_put_facts(json_result("trace_sql"), opened);
		json_t *columns = json_array();
		for (size_t i = 0; i < table->column_count; i++)
			json_array_append_new(columns, json_text(table->columns[i].key));
		json_put(document, "columns", columns);
		json_put(document, "rows", table_to_json(table));
		return output_print_json(document, EXIT_DONE);
	}
	struct printer printer = output_printer();
	table_report(&printer, table, false);
	return tracing_print_text(&printer.text, opened, 1);
}

static bool run_query(sqlite3 *database, const char *query, const char *path, const struct tracing *settings,
                      struct opened_trace *opened, struct query_result *result, struct error *error)
{
	if (!database_check(database, query, error))
		return false;
	if (!tracing_open(opened, path, &settings->query, true, error))
		return false;
	if (!fill(database, opened, error))
		return false;
	return database_query(database, query, result, error);
}

static int trace_sql(char **arguments)
{
	struct tracing settings = {0};
	struct strings operands = {0};
	struct opened_trace opened = {0};
	struct query_result result = {0};
	struct error error;
	bool ready = tracing_parse(&trace_sql_command, arguments, &settings, &operands, 2,
	                           "a trace and a query, in quotes", &error);
	AUTO_FREE char *query = ready ? read_query(operands.items[1], &error) : NULL;
	sqlite3 *database = query ? database_create(&error) : NULL;
	ready = database != NULL;
	if (ready)
		ready = run_query(database, query, operands.items[0], &settings, &opened, &result, &error);
	int exit_code = ready ? print(&settings, &opened, &result.table) : output_error(&error);
	query_result_finish(&result);
	sqlite3_close(database);
	tracing_close(&opened);
	strings_finish(&operands);
	return exit_code;
}

const struct command trace_sql_command = {
	.name = "trace sql",
	.summary = "Ask SQLite about a trace",
	.operands = "TRACE QUERY",
	.description =
		"Runs the query, or with - standard input, over these tables. Times are nanoseconds.\n\n"
		"  slices     id name ts dur self track pid tid frame parent depth\n"
		"             category args\n"
		"  instants   the same, without dur and self\n"
		"  frames     frame ts dur\n"
		"  counters   name ts value track pid tid frame\n"
		"  threads    pid tid name process\n"
		"  tracks     id kind name pid tid\n"
		"  processes  pid name\n\n"
		"The options choose the frames alone: add WHERE frame IS NOT NULL for what lies in them.",
	.groups =
		(const struct option_group[]){
			{"Which frames", trace_frame_options, 0},
			{"Output", trace_print_options, 0},
			{0},
		},
	.run = trace_sql,
};
