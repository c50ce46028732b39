/* suite run, and suite calibrate, which is a run that also goes into a calibration. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/inputs.h"
#include "base/interrupt.h"
#include "base/journal.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/writing.h"
#include "cli/commands.h"
#include "cli/html_output.h"
#include "cli/suites.h"
#include "formats/io/result_folder.h"
#include "formats/json/model_json.h"
#include "formats/json/suite_json.h"
#include "report/progress.h"
#include "report/suite_report.h"
#include "suite/calibration.h"
#include "suite/suite_run.h"

#define FIELD(member) offsetof(struct settings, member)

/* Saving on the way may take this long, and beyond that a twentieth of the scenarios' own time. */
#define FREE_SAVING_NS (20 * MILLISECOND_NS)
#define SAVING_FACTOR 20

struct settings {
	struct suite suite;
	struct output_settings output;
	uint64_t repetitions;
	const char *lane, *baseline;
	const char *calibration, *from;
	bool restarts;
	/* While it runs. */
	struct result_folder folder;
	struct suite_report report;
	struct progress progress;
	int64_t saving_ns;
};

static bool save(const struct settings *settings, struct suite_report *report, struct error *error)
{
	const char *folder = settings->folder.path;
	for (size_t i = 0; i < report->scenario_count; i++)
		suite_trim_hints(&settings->suite, report->scenarios[i].id, &report->scenarios[i].findings);
	struct printer printer = {.style = STYLE_MARKDOWN};
	AUTO_FREE char *junit = suite_to_junit(report);
	AUTO_FREE char *junit_path = path_join(folder, "junit.xml");
	suite_report_print(&printer, report, NULL);
	if (!output_save(folder, REPORT_JSON, suite_to_json(report), &printer, error))
		return false;
	return file_replace(junit_path, junit, strlen(junit), error);
}

static void show_run(void *self, const char *id, const char *stage)
{
	AUTO_FREE char *status = string_format("%s: %s", id, stage);
	progress_status(&((struct settings *)self)->progress, status);
}

/* What stays on disk if framelab is killed. */
static bool save_unfinished(struct settings *settings, const struct suite_report *report, struct error *error)
{
	struct suite_report copy = *report;
	int64_t begin_ns = monotonic_ns();
	copy.findings = (struct findings){0};
	findings_add_unfinished(&copy.findings, "suite", "These are the scenarios so far.");
	bool is_saved = save(settings, &copy, error);
	findings_finish(&copy.findings);
	settings->saving_ns += monotonic_ns() - begin_ns;
	return is_saved;
}

static bool note_scenario(void *self, const struct suite_report *report, struct error *error)
{
	struct settings *settings = self;
	const struct scenario_result *last = &report->scenarios[report->scenario_count - 1];
	AUTO_FREE char *milestone = string_format("%s: %s", last->id, scenario_status_names[last->status]);
	progress_milestone(&settings->progress, milestone);
	/* Each save writes all scenarios so far, so many quick ones cannot have a save each. */
	bool is_affordable = settings->saving_ns <= FREE_SAVING_NS + report->elapsed_ns / SAVING_FACTOR;
	if (!is_affordable || report->scenario_count == settings->suite.selection.count)
		return true;
	return save_unfinished(settings, report, error);
}

static void identify(struct settings *settings, const char *unseen_file)
{
	const struct selection_request *request = &settings->suite.request;
	struct suite_report *report = &settings->report;
	suite_run_identify(report, settings->suite.manifest.folder, request->device, unseen_file);
	const char *lane = "default";
	if (settings->lane)
		lane = settings->lane;
	else if (report->device.declared)
		lane = report->device.declared;
	else if (report->ci.count == 0 && report->host.name)
		lane = report->host.name;
	report->lane = string_copy(lane);
	report->shard = request->shard_count
	                        ? string_format("%" PRIu64 "/%" PRIu64, request->shard, request->shard_count)
	                        : NULL;
	report->baseline_path = settings->baseline ? redact_text(settings->baseline) : NULL;
}

static char *baseline_folder_of(const struct settings *settings)
{
	AUTO_FREE char *inside = path_join(settings->baseline, REPORT_JSON);
	AUTO_FREE char *given =
		file_exists(inside) ? string_copy(settings->baseline) : path_parent(settings->baseline);
	return path_absolute(given);
}

/* The report may be a copy beside the pictures of the result that it names. */
static void note_baseline_pictures(const struct suite_report *baseline, const char *folder)
{
	for (size_t i = 0; i < baseline->scenario_count; i++) {
		const struct strings *pictures = &baseline->scenarios[i].screenshots;
		for (size_t p = 0; p < pictures->count; p++) {
			AUTO_FREE char *path = path_join(folder, pictures->items[p]);
			inputs_note(path);
		}
	}
}

/* Builds, runs and saves. `baseline` may be NULL. */
static bool run_suite(struct settings *settings, const struct suite_report *baseline, struct error *error)
{
	struct suite *suite = &settings->suite;
	struct workspace workspace;
	struct error later;
	AUTO_FREE char *baseline_folder = baseline ? baseline_folder_of(settings) : NULL;
	if (baseline)
		note_baseline_pictures(baseline, baseline_folder);
	if (!suite_claim(suite, &settings->output, RESULT_SUITE, &settings->folder, error))
		return false;
	if (!save_unfinished(settings, &settings->report, error))
		return false;
	AUTO_FREE char *here = path_absolute(".");
	AUTO_FREE char *build_folder = suite->build.folder ? path_absolute(suite->build.folder) : NULL;
	AUTO_FREE char *log_path = path_join(settings->folder.path, "logs/build.log");
	AUTO_FREE char *logs = path_parent(log_path);
	AUTO_FREE char *traces = path_join(settings->folder.path, "traces");
	struct suite_run suite_run = {.manifest = &suite->manifest,
	                              .selection = &suite->selection,
	                              .workspace = &workspace,
	                              .folder = settings->folder.path,
	                              .repetitions = settings->repetitions,
	                              .baseline = baseline,
	                              .baseline_folder = baseline_folder,
	                              .on_run = show_run,
	                              .on_scenario = note_scenario,
	                              .observer = settings};
	interrupt_install();
	progress_init(&settings->progress, settings->output.quiet);
	workspace_init(&workspace, &suite->build, here, suite->manifest.folder, build_folder, NULL);
	if (workspace_needs_build(&workspace, &suite->selection))
		progress_milestone(&settings->progress, "building");
	bool is_built = folder_make_with_parents(logs, error);
	if (is_built)
		is_built = folder_make_with_parents(traces, error);
	if (is_built)
		is_built = workspace_build(&workspace, &suite->selection, log_path, error);
	bool ok = false;
	if (is_built)
		ok = suite_run_execute(&suite_run, &settings->report, error);
	if (is_built && (!ok || interrupt_count()))
		finding_hint(findings_add(&settings->report.findings, FINDING_INCOMPLETE,
		                          "framelab did not finish this suite: %s.",
		                          ok ? "it was interrupted" : error->message),
		             "These are the scenarios so far.");
	progress_clear(&settings->progress);
	workspace_finish(&workspace);
	if (!is_built)
		return false;
	bool is_saved = save(settings, &settings->report, ok ? error : &later);
	return ok && is_saved;
}

static int exit_code_of(const struct suite_report *report)
{
	if (interrupt_count())
		return EXIT_INTERRUPTED;
	if (suite_count(report, SCENARIO_FAILED) > 0)
		return EXIT_INVALID;
	return EXIT_DONE;
}

static int print(const struct settings *settings)
{
	struct printer printer = output_printer();
	printer.is_verbose = settings->output.verbose;
	if (settings->output.json)
		return output_print_json(suite_to_json(&settings->report), exit_code_of(&settings->report));
	suite_report_print(&printer, &settings->report, settings->folder.path);
	return output_print(&printer, exit_code_of(&settings->report));
}

static int finish(struct settings *settings, int exit_code)
{
	result_folder_release(&settings->folder);
	suite_report_finish(&settings->report);
	suite_finish(&settings->suite);
	return exit_code;
}

static int run(char **arguments)
{
	struct settings settings = {0};
	struct suite_report baseline = {0};
	struct error error;
	int exit_code = suite_open(&settings.suite, &suite_run_command, arguments, &settings);
	if (exit_code != EXIT_DONE)
		return finish(&settings, exit_code);
	identify(&settings, NULL);
	bool is_run = true;
	if (settings.baseline && !suite_load(settings.baseline, &baseline, NULL, &error))
		is_run = error_add_context(&error, "--baseline");
	if (is_run)
		is_run = run_suite(&settings, settings.baseline ? &baseline : NULL, &error);
	suite_report_finish(&baseline);
	if (!is_run)
		return finish(&settings, output_error(&error));
	exit_code = print(&settings);
	exit_code = html_output_afterwards(&settings.output, settings.folder.path, exit_code);
	return finish(&settings, exit_code);
}

static int print_calibration(const struct settings *settings, const json_t *calibration, const char *path,
                             const struct findings *findings)
{
	struct printer printer = output_printer();
	const char *id = NULL;
	json_t *scenario = NULL;
	if (settings->output.json) {
		json_t *document = json_copy((json_t *)calibration);
		json_put_findings(document, findings);
		return output_print_json(document, EXIT_DONE);
	}
	printer_table_begin(&printer, "lrl");
	printer_cells(&printer, (const char *const[]){"scenario", "sittings", "", NULL});
	json_object_foreach (json_object_get(calibration, "scenarios"), id, scenario) {
		json_int_t count = json_integer_value(json_object_get(scenario, "sittings"));
		printer_cell(&printer, "%s", id);
		printer_cell(&printer, "%lld", count);
		if (count < CALIBRATION_SESSIONS)
			printer_cell(&printer, "needs %lld more", CALIBRATION_SESSIONS - count);
		else
			printer_cell(
				&printer, "has bounds for %s",
				format_count(json_object_size(json_object_get(scenario, "metrics")), "metric")
					.text);
	}
	printer_table_end(&printer);
	printer_findings(&printer, findings);
	printer_gap(&printer);
	printer_line(&printer, TONE_STRONG,
	             "Added a session to %s. Spread the sessions over days, as the gate's will be.", path);
	printer_results(&printer, settings->folder.path);
	return output_print(&printer, EXIT_DONE);
}

/* Returns NULL on failure. */
static json_t *open_calibration(const struct settings *settings, const char *path, struct error *error)
{
	json_t *calibration = file_exists(path) ? calibration_load(path, error) : calibration_create();
	if (calibration && settings->restarts)
		calibration_restart(calibration, "--restart");
	return calibration;
}

static bool extend_calibration(struct settings *settings, json_t *calibration, const char *path,
                               struct findings *findings, struct error *error)
{
	AUTO_FREE char *digest = NULL;
	const char *report_path = settings->from ? settings->from : settings->folder.path;
	if (!suite_load(report_path, &settings->report, &digest, error))
		return false;
	if (!calibration_add(calibration, &settings->report, digest, findings, error))
		return false;
	return json_save(calibration, path, error);
}

/* The calibration is read again under a lock, as other suite runs may have been added meanwhile. */
static int add_session(struct settings *settings, const char *path)
{
	struct findings findings = {0};
	struct error error;
	AUTO_FREE char *target = path_follow_links(path);
	AUTO_FREE char *folder = path_parent(target);
	AUTO_CLOSE int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	flock(lock, LOCK_EX);
	json_t *calibration = open_calibration(settings, path, &error);
	bool is_added = false;
	if (calibration)
		is_added = extend_calibration(settings, calibration, path, &findings, &error);
	descriptor_close(&lock);
	int exit_code =
		is_added ? print_calibration(settings, calibration, path, &findings) : output_error(&error);
	findings_finish(&findings);
	json_decref(calibration);
	return exit_code;
}

static int run_and_add(struct settings *settings, const char *path)
{
	struct error error;
	json_t *calibration = open_calibration(settings, path, &error);
	identify(settings, path);
	bool is_admitted = calibration && calibration_admits(calibration, &settings->report, &error);
	json_decref(calibration);
	if (!is_admitted)
		return output_error(&error);
	if (!run_suite(settings, NULL, &error))
		return output_error(&error);
	if (exit_code_of(&settings->report) != EXIT_DONE) {
		output_warning("the session is not added to %s, as it is not whole", path);
		return print(settings);
	}
	suite_report_finish(&settings->report);
	return add_session(settings, path);
}

static int calibrate(char **arguments)
{
	struct settings settings = {0};
	struct error error;
	int exit_code = suite_open(&settings.suite, &suite_calibrate_command, arguments, &settings);
	if (exit_code != EXIT_DONE)
		return finish(&settings, exit_code);
	AUTO_FREE char *path = settings.calibration
	                               ? string_copy(settings.calibration)
	                               : path_join(settings.suite.manifest.folder, CALIBRATION_NAME);
	AUTO_FREE char *folder = path_parent(path);
	journal_exempt(path);
	if (!folder_make_with_parents(folder, &error))
		return finish(&settings, output_error(&error));
	if (settings.from)
		return finish(&settings, add_session(&settings, path));
	return finish(&settings, run_and_add(&settings, path));
}

static const struct option suite_run_options[] = {
	{"repetitions", "N", option_count, FIELD(repetitions),
         "Measured runs, in place of each scenario's own.", .min = 1, .max = MAX_REPETITIONS},
	{"lane", "NAME", option_text, FIELD(lane),
         "What the history files the report under; by default the device, or outside CI the host's name."},
	{0},
};

static const struct option run_options[] = {
	{"baseline", "FILE", option_text, FIELD(baseline),
         "An earlier report.json, or its folder, against which metrics are marked as notable."},
	{0},
};

static const struct option calibrate_options[] = {
	{"calibration", "FILE", option_text, FIELD(calibration),
         "By default " CALIBRATION_NAME " beside the manifest."},
	{"from", "REPORT", option_text, FIELD(from),
         "Add a session that `suite run` has made, in place of running one."},
	{"restart", NULL, option_flag, FIELD(restarts),
         "Put the sessions so far aside, as for a new commit."},
	{0},
};

#define SUITE_RUN_GROUPS(own)                                                                                \
	{"Scenarios", manifest_options, 0}, {NULL, selection_options, 0}, {NULL, suite_run_options, 0},      \
		{NULL, own, 0}, {"The build", build_options, 0}, {"Output", result_options, FIELD(output)},  \
	{                                                                                                    \
		NULL, print_options, FIELD(output)                                                           \
	}

const struct command suite_run_command = {
	.name = "suite run",
	.summary = "Build and run a manifest's scenarios, into a report",
	.operands = "[FILE]",
	.description = "Writes report.json, summary.md, junit.xml, logs/ and traces/. Timings never fail a "
		       "run. A scenario that is incorrect does, with exit code 3, after the others have run.",
	.groups = (const struct option_group[]){SUITE_RUN_GROUPS(run_options),
                                                {NULL, detail_options, FIELD(output)},
                                                {NULL, page_options, FIELD(output)},
                                                {0}},
	.run = run,
};

const struct command suite_calibrate_command = {
	.name = "suite calibrate",
	.summary = "Add a session on an unchanged commit to a calibration",
	.operands = "[FILE]",
	.description = "After ten sessions, the calibration says how far each metric strays on this machine, "
		       "and the gate ignores what is smaller.",
	.groups = (const struct option_group[]){SUITE_RUN_GROUPS(calibrate_options), {0}},
	.run = calibrate,
};
