/* history add and history show. */
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/html_output.h"
#include "cli/output.h"
#include "experiment/plan.h"
#include "formats/json/history_json.h"
#include "formats/json/suite_json.h"
#include "report/history_report.h"
#include "report/html/result_charts.h"
#include "suite/history.h"

struct settings {
	struct output_settings output;
	const char *path, *lane;
	struct history_query query;
	bool shows_all, has_points;
};

/* A folder of downloaded artifacts holds a report in each folder below. */
static void find_reports(const char *path, struct strings *reports)
{
	size_t known = reports->count;
	folder_glob(path, "{,*/,*/*/}" REPORT_JSON, reports);
	if (reports->count == known)
		strings_add(reports, path);
}

/* The database is opened at the first good report, so that a mistyped name makes none. */
static bool store_report(const struct settings *settings, const char *path, struct suite_report *report,
                         sqlite3 **database, bool *is_new, struct error *error)
{
	AUTO_FREE char *digest = NULL;
	if (!suite_load(path, report, &digest, error))
		return false;
	if (!*database)
		*database = history_open(settings->path, true, error);
	if (!*database)
		return false;
	if (!history_add(*database, report, digest, settings->lane, is_new, error))
		return error_add_context(error, "%s into %s", path, settings->path);
	return true;
}

static bool add_report(const struct settings *settings, const char *path, sqlite3 **database, size_t *added,
                       struct error *error)
{
	struct suite_report report;
	bool is_new = false;
	bool is_added = store_report(settings, path, &report, database, &is_new, error);
	*added += is_new;
	suite_report_finish(&report);
	return is_added;
}

static int add_all(const struct settings *settings, const struct strings *reports)
{
	struct error error;
	sqlite3 *database = NULL;
	size_t added = 0;
	bool is_added = true;
	for (size_t i = 0; is_added && i < reports->count; i++)
		is_added = add_report(settings, reports->items[i], &database, &added, &error);
	if (is_added && !history_commit(database, &error))
		is_added = error_add_context(&error, "%s", settings->path);
	sqlite3_close(database);
	if (!is_added && !*error.hint)
		error_hint(&error, "nothing was added");
	if (!is_added)
		return output_error(&error);
	struct printer printer = output_printer();
	json_t *document = settings->output.json ? json_result("history-add") : NULL;
	if (!document) {
		printer_line(&printer, TONE_PLAIN, "Added %s to %s; it had %zu of them already.",
		             format_count(added, "report").text, settings->path, reports->count - added);
		return output_print(&printer, EXIT_DONE);
	}
	json_put(document, "added", json_integer((json_int_t)added));
	json_put(document, "known", json_integer((json_int_t)(reports->count - added)));
	return output_print_json(document, EXIT_DONE);
}

static int add(char **arguments)
{
	struct settings settings = {.path = HISTORY_NAME};
	struct strings paths = {0};
	struct strings reports = {0};
	struct error error;
	bool is_ready = options_parse(&history_add_command, arguments, &settings, &paths, &error);
	if (is_ready && paths.count == 0)
		is_ready = error_set(&error, ERROR_INPUT,
		                     "history add needs a " REPORT_JSON ", or folders with them");
	for (size_t i = 0; i < paths.count; i++)
		find_reports(paths.items[i], &reports);
	int exit_code = is_ready ? add_all(&settings, &reports) : output_error(&error);
	strings_finish(&paths);
	strings_finish(&reports);
	return exit_code;
}

static int print(const struct settings *settings, const struct history *history)
{
	struct printer printer = output_printer();
	struct printer html = {.style = STYLE_HTML};
	struct error error;
	if (settings->output.html) {
		history_charts(&html, history);
		history_report(&html, history, settings->shows_all);
		if (!html_output_save(&html, &settings->output, "history", NULL, &error))
			return output_error(&error);
	}
	if (settings->output.json)
		return output_print_json(history_to_json(history, settings->has_points), EXIT_DONE);
	history_report(&printer, history, settings->shows_all);
	return output_print(&printer, EXIT_DONE);
}

static int show(char **arguments)
{
	struct settings settings = {.path = HISTORY_NAME, .query.threshold = PLAN_DEFAULT_THRESHOLD};
	struct history_query *query = &settings.query;
	struct history history = {0};
	struct error error;
	sqlite3 *database = NULL;
	if (options_parse_alone(&history_show_command, arguments, &settings, &error))
		database = history_open(settings.path, false, &error);
	bool is_read = database != NULL;
	if (is_read && !history_read(database, query, &history, &error))
		is_read = error_add_context(&error, "%s", settings.path);
	sqlite3_close(database);
	if (is_read && history.series_count == 0 &&
	    query->lanes.count + query->scenarios.count + query->metrics.count > 0) {
		error_set(&error, ERROR_INPUT, "%s has no series of that --lane, --scenario and --metric",
		          settings.path);
		is_read = error_hint(&error, "`framelab history show --all` lists them");
	}
	int exit_code = is_read ? print(&settings, &history) : output_error(&error);
	history_finish(&history);
	strings_finish(&query->lanes);
	strings_finish(&query->scenarios);
	strings_finish(&query->metrics);
	return exit_code;
}

static const struct option database_options[] = {
	{"db", "FILE", option_text, offsetof(struct settings, path),
         "The SQLite file; by default " HISTORY_NAME "."},
	{0},
};

static const struct option add_options[] = {
	{"lane", "NAME", option_text, offsetof(struct settings, lane),
         "In place of the lane that each report names."},
	{0},
};

static const struct option show_options[] = {
	{"lane", "GLOB", option_list, offsetof(struct settings, query.lanes),
         "Only these lanes. This and the next two may be repeated."},
	{"scenario", "GLOB", option_list, offsetof(struct settings, query.scenarios),
         "Only these scenarios."},
	{"metric", "GLOB", option_list, offsetof(struct settings, query.metrics),
         "Only these metrics; by default all but those that describe the host."},
	{"last", "N", option_count, offsetof(struct settings, query.last),
         "Only the latest N values of each series.", .min = 1},
	{"threshold", "P", option_percent, offsetof(struct settings, query.threshold),
         "The smallest step or creep that matters; by default 2%."},
	{"all", NULL, option_flag, offsetof(struct settings, shows_all), "List every series."},
	{"points", NULL, option_flag, offsetof(struct settings, has_points),
         "Put every value into the JSON."},
	{0},
};

const struct command history_add_command = {
	.name = "history add",
	.summary = "Put suite reports into the history",
	.operands = "REPORT...",
	.description = "Takes report.json files of any lane or shard, or folders with them. It adds all of "
		       "them or none, and never one twice. Several may run at once.",
	.groups = (const struct option_group[]){{"Options", database_options, 0},
                                                {NULL, add_options, 0},
                                                {NULL, print_options, offsetof(struct settings, output)},
                                                {0}},
	.run = add,
};

const struct command history_show_command = {
	.name = "history show",
	.summary = "Show trends by lane, change points and slow creep",
	.operands = "",
	.description = "Follows each metric's median from report to report.",
	.groups = (const struct option_group[]){{"Options", database_options, 0},
                                                {NULL, show_options, 0},
                                                {NULL, lone_page_options, offsetof(struct settings, output)},
                                                {NULL, print_options, offsetof(struct settings, output)},
                                                {0}},
	.run = show,
};
