#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run_options.h"
#include "formats/comparison_json.h"
#include "formats/diagnosis_json.h"
#include "formats/gate_json.h"
#include "formats/run_json.h"
#include "formats/suite_json.h"
#include "report/comparison_report.h"
#include "report/diagnosis_report.h"
#include "report/suite_report.h"
#include "run/stored.h"

struct settings {
	struct output_settings output;
	const char *stream;
	struct length length;
	int64_t frame_budget_ns;
};

static char *find_result(const char *path, struct error *error)
{
	static const char *const names[] = {DIAGNOSIS_JSON, COMPARISON_JSON, RUN_JSON,
	                                    REPORT_JSON,    GATE_JSON,       BISECT_JSON};
	struct stat status;
	if (stat(path, &status) != 0) {
		error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
		return NULL;
	}
	if (!S_ISDIR(status.st_mode))
		return string_copy(path);
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		AUTO_FREE char *candidate = path_join(path, names[i]);
		if (file_exists(candidate))
			return string_copy(candidate);
	}
	error_set(error, ERROR_INPUT, "%s has no " RUN_JSON ", " COMPARISON_JSON " or other result", path);
	error_hint(error, "give the folder that a command named after \"Results:\"");
	return NULL;
}

static int report_run(const struct settings *settings, json_t *document, const char *path)
{
	struct run_revision revision = {settings->stream, settings->length.has_warmup,
	                                settings->length.warmup_frames, settings->frame_budget_ns};
	struct run_result result;
	struct error error;
	bool revised = false;
	int exit_code = EXIT_DONE;
	if (!run_load(document, path, &revision, &result, &revised, &error))
		exit_code = output_error(&error);
	else if (settings->output.json && !revised)
		exit_code = output_print_json(json_incref(document), EXIT_DONE);
	else
		exit_code = output_run(&settings->output, &result, NULL, EXIT_DONE);
	run_result_finish(&result);
	return exit_code;
}

static bool check_unrevised(const struct settings *settings, const char *path, struct error *error)
{
	return !(settings->stream || settings->length.has_warmup || settings->frame_budget_ns) ||
	       error_set(error, ERROR_INPUT,
	                 "--stream, --warmup-frames and --frame-budget are for a run, and %s is none", path);
}

/* Reads a result of one kind, and puts it on the page. */
#define SHOWER(name, type, read, print, finish)                                                              \
	static bool name(const json_t *document, struct page *page, struct error *error)                     \
	{                                                                                                    \
		struct type result = {0};                                                                    \
		bool is_read = read(document, &result, error);                                               \
		if (is_read)                                                                                 \
			print(page, &result, NULL);                                                          \
		finish(&result);                                                                             \
		return is_read;                                                                              \
	}

SHOWER(show_comparison, comparison, comparison_from_json, comparison_report, comparison_finish)
SHOWER(show_diagnosis, diagnosis, diagnosis_from_json, diagnosis_report, diagnosis_finish)
SHOWER(show_suite, suite_report, suite_from_json, suite_report_print, suite_report_finish)
SHOWER(show_gate, gate, gate_from_json, gate_report, gate_finish)
SHOWER(show_bisection, bisection, bisection_from_json, bisection_report, bisection_finish)

static const struct {
	const char *kind;
	bool (*show)(const json_t *document, struct page *page, struct error *error);
} showers[] = {
	{"comparison", show_comparison}, {"diagnosis", show_diagnosis},
	{"suite", show_suite},           {"gate", show_gate},
	{"bisection", show_bisection},
};

static int report_other(const struct settings *settings, json_t *document, const char *path)
{
	const char *kind = json_result_kind(document);
	struct page page = output_page();
	struct error error;
	size_t i = 0;
	while (i < ARRAY_LENGTH(showers) && strcmp(showers[i].kind, kind) != 0)
		i++;
	bool is_shown =
		(i < ARRAY_LENGTH(showers) ||
	         error_set(&error, ERROR_INPUT, "%s: this framelab cannot show a result of the kind \"%s\"",
	                   path, kind)) &&
		check_unrevised(settings, path, &error) &&
		(showers[i].show(document, &page, &error) || error_place(&error, "%s", path));
	if (is_shown && !settings->output.json)
		return output_print_page(&page, EXIT_DONE);
	text_finish(&page.text);
	return is_shown ? output_print_json(json_incref(document), EXIT_DONE) : output_error(&error);
}

static int report_path(const struct settings *settings, const char *asked)
{
	struct error error;
	AUTO_FREE char *path = find_result(asked, &error);
	json_t *document = path ? json_load_result(path, &error) : NULL;
	if (!document)
		return output_error(&error);
	int exit_code = (strcmp(json_result_kind(document), "run") == 0 ? report_run : report_other)(
		settings, document, path);
	json_decref(document);
	return exit_code;
}

static int report(char **arguments)
{
	struct settings settings = {0};
	struct strings paths = {0};
	struct error error;
	bool ready = options_parse(&report_command, arguments, &settings, &paths, &error) &&
	             (paths.count == 1 ||
	              error_set(&error, ERROR_INPUT, "report needs one result folder or file"));
	int exit_code = ready ? report_path(&settings, paths.items[0]) : output_error(&error);
	strings_finish(&paths);
	return exit_code;
}

static const struct option own_options[] = {
	{"stream", "WHICH", option_text, offsetof(struct settings, stream),
         "Analyse another stream of a run."},
	{"frame-budget", "T", option_frame_budget, offsetof(struct settings, frame_budget_ns),
         "Analyse a run with this frame budget.", .least = 1},
	{"warmup-frames", "N", option_warmup, offsetof(struct settings, length),
         "Analyse a run with another warm-up."},
	{0},
};

const struct command report_command = {
	.name = "report",
	.summary = "Print a stored result again",
	.operands = "PATH",
	.description = "Summarises a result folder, or its run.json or comparison.json. The files are never "
		       "changed.",
	.groups =
		(const struct option_group[]){
			{"Options", own_options, 0},
			{NULL, print_options, offsetof(struct settings, output)},
			{NULL, detail_options, offsetof(struct settings, output)},
			{0},
		},
	.run = report,
};
