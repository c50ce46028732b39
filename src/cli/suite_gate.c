#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/writing.h"
#include "cli/commands.h"
#include "cli/comparing.h"
#include "cli/html_output.h"
#include "cli/suites.h"
#include "experiment/repository.h"
#include "formats/io/result_folder.h"
#include "formats/json/gate_json.h"
#include "report/gate_report.h"
#include "report/progress.h"
#include "suite/calibration.h"
#include "suite/gate.h"
#include "suite/suite_run.h"

#define FIELD(member) offsetof(struct settings, member)

static const char *const tree_names[] = {"base", "head"};

struct settings {
	struct suite suite;
	struct comparing comparing;
	const char *names[2];
	const char *calibration_path;
	/* While it runs. */
	struct gate gate;
	struct repository repository;
	struct revision revisions[2];
	struct workspace sides[2];
	json_t *calibration;
	struct result_folder folder;
};

static bool load_calibration(struct settings *settings, struct error *error)
{
	struct suite_report identity;
	struct gate *gate = &settings->gate;
	AUTO_FREE char *path = settings->calibration_path
	                               ? string_copy(settings->calibration_path)
	                               : path_join(settings->suite.manifest.folder, CALIBRATION_NAME);
	bool is_there = settings->calibration_path || file_exists(path);
	if (is_there) {
		settings->calibration = calibration_load(path, error);
		if (!settings->calibration)
			return false;
	}
	suite_run_identify(&identity, settings->repository.root, settings->suite.request.device, NULL);
	AUTO_FREE char *objection = calibration_objection(settings->calibration, &identity);
	gate->started = string_copy(identity.started);
	gate->host = identity.host;
	identity.host = (struct host_identity){0};
	suite_report_finish(&identity);
	if (objection) {
		finding_hint(findings_add(&gate->findings, FINDING_CALIBRATION_VOID,
		                          "The calibration is not used: %s.", objection),
		             "The thresholds are the scenarios' own. Give each machine a --calibration of "
		             "its own.");
		json_decref(settings->calibration);
		settings->calibration = NULL;
	}
	gate->calibration = settings->calibration ? string_copy(path) : NULL;
	return true;
}

static bool prepare(struct settings *settings, struct error *error)
{
	struct repository *repository = &settings->repository;
	struct gate *gate = &settings->gate;
	const char *asked = settings->suite.build.folder;
	AUTO_FREE char *here = path_absolute(".");
	AUTO_FREE char *build_folder = asked ? path_absolute(asked) : NULL;
	if (!settings->names[0])
		return error_set(error, ERROR_INPUT, "suite gate needs --base, such as --base origin/main");
	bool is_open = repository_open(repository, settings->suite.manifest.folder, error);
	if (!is_open)
		is_open = repository_open(repository, here, error);
	if (!is_open)
		return false;
	if (build_folder && (!path_within(repository->root, build_folder) || strstr(build_folder, "/../"))) {
		error_set(error, ERROR_INPUT,
		          "--build-dir %s is outside the repository, where both sides would share it", asked);
		return error_hint(error, "give a folder inside it: each worktree gets its own");
	}
	for (size_t side = 0; side < 2; side++) {
		if (!repository_resolve(repository, settings->names[side], &settings->revisions[side], error))
			return error_add_context(error, "--%s", tree_names[side]);
	}
	gate->base = string_copy(settings->revisions[0].commit);
	gate->head = string_copy(settings->revisions[1].commit);
	if (repository_hides_changes(repository, gate->head))
		finding_hint(findings_add(&gate->findings, FINDING_UNCOMMITTED_CHANGES,
		                          "Your tree has changes that the head commit lacks, and they were "
		                          "not measured."),
		             "Commit them first.");
	comparing_seed(&settings->comparing.plan);
	return load_calibration(settings, error);
}

static bool build_side(struct settings *settings, size_t side, struct error *error)
{
	const struct suite *suite = &settings->suite;
	struct repository *repository = &settings->repository;
	const char *name = tree_names[side];
	AUTO_FREE char *log_path = string_format("%s/logs/build-%s.log", settings->folder.path, name);
	if (!repository_check_out(repository, name, settings->revisions[side].commit, log_path, error))
		return false;
	AUTO_FREE char *cwd = path_absolute(".");
	AUTO_FREE char *asked = suite->build.folder ? path_absolute(suite->build.folder) : NULL;
	AUTO_FREE char *manifest_folder = repository_place(repository, name, suite->manifest.folder);
	AUTO_FREE char *here = repository_place(repository, name, cwd);
	AUTO_FREE char *build_folder = asked ? repository_place(repository, name, asked) : NULL;
	AUTO_FREE char *tree = repository_place(repository, name, repository->root);
	workspace_init(&settings->sides[side], &suite->build, here ? here : manifest_folder,
	               manifest_folder ? manifest_folder : here, build_folder, tree);
	settings->sides[side].origin = string_copy(repository->root);
	if (!folder_make_with_parents(settings->sides[side].here, error))
		return false;
	return workspace_build(&settings->sides[side], &suite->selection, log_path, error);
}

static bool save(const struct settings *settings, struct gate *gate, struct error *error)
{
	struct printer printer = {.style = STYLE_MARKDOWN};
	for (size_t i = 0; i < gate->scenario_count; i++)
		suite_trim_hints(&settings->suite, gate->scenarios[i].id, &gate->scenarios[i].findings);
	gate_report(&printer, gate, NULL);
	return output_save(settings->folder.path, GATE_JSON, gate_to_json(gate), &printer, error);
}

/* What stays on disk if framelab is killed. */
static bool save_unfinished(void *self, const struct gate *gate, struct error *error)
{
	struct gate copy = *gate;
	copy.findings = (struct findings){0};
	findings_add_all(&copy.findings, &gate->findings);
	findings_add_unfinished(&copy.findings, "gate", "These are the scenarios so far.");
	bool is_saved = save(self, &copy, error);
	findings_finish(&copy.findings);
	return is_saved;
}

static bool run_gate(struct settings *settings, struct error *error)
{
	struct progress progress;
	struct gate_order order = {.manifest = &settings->suite.manifest,
	                           .selection = &settings->suite.selection,
	                           .sides = settings->sides,
	                           .model = &settings->comparing.plan,
	                           .calibration = settings->calibration,
	                           .folder = settings->folder.path,
	                           .comparer = comparing_comparer(&settings->comparing),
	                           .on_scenario = save_unfinished,
	                           .observer = settings};
	if (!save_unfinished(settings, &settings->gate, error))
		return false;
	progress_init(&progress, settings->comparing.output.quiet);
	for (size_t side = 0; side < 2; side++) {
		AUTO_FREE char *milestone = string_format("building the %s, %.12s", tree_names[side],
		                                          settings->revisions[side].commit);
		progress_milestone(&progress, milestone);
		bool is_built = build_side(settings, side, error);
		progress_clear(&progress);
		if (!is_built)
			return false;
	}
	if (!gate_run(&order, &settings->gate, error))
		return false;
	if (interrupt_count())
		finding_hint(findings_add(&settings->gate.findings, FINDING_INCOMPLETE,
		                          "The gate was interrupted."),
		             "These are the scenarios so far.");
	return save(settings, &settings->gate, error);
}

static int print(const struct settings *settings)
{
	const struct gate *gate = &settings->gate;
	struct printer printer = output_printer();
	printer.is_verbose = settings->comparing.output.verbose;
	int exit_code = EXIT_DONE;
	if (interrupt_count())
		exit_code = EXIT_INTERRUPTED;
	else if (findings_status(&gate->findings) == SEVERITY_INVALID)
		exit_code = EXIT_INVALID;
	else if (gate->is_enforced && gate_count(gate, SCENARIO_REGRESSED) > 0)
		exit_code = EXIT_CHECK_FAILED;
	if (settings->comparing.output.json)
		return output_print_json(gate_to_json(gate), exit_code);
	gate_report(&printer, gate, settings->folder.path);
	return output_print(&printer, exit_code);
}

static int run_and_print(struct settings *settings)
{
	const struct output_settings *output = &settings->comparing.output;
	struct error error;
	if (!prepare(settings, &error))
		return output_error(&error);
	if (!suite_claim(&settings->suite, output, RESULT_GATE, &settings->folder, &error))
		return output_error(&error);
	if (!run_gate(settings, &error))
		return output_error(&error);
	int exit_code = print(settings);
	return html_output_afterwards(output, settings->folder.path, exit_code);
}

static int gate(char **arguments)
{
	struct settings settings = {.comparing = comparing_default(), .names[1] = "HEAD"};
	int exit_code = suite_open(&settings.suite, &suite_gate_command, arguments, &settings);
	interrupt_install();
	if (exit_code == EXIT_DONE)
		exit_code = run_and_print(&settings);
	for (size_t side = 0; side < 2; side++) {
		revision_finish(&settings.revisions[side]);
		workspace_finish(&settings.sides[side]);
	}
	repository_close(&settings.repository);
	result_folder_release(&settings.folder);
	json_decref(settings.calibration);
	gate_finish(&settings.gate);
	comparing_finish(&settings.comparing);
	suite_finish(&settings.suite);
	return exit_code;
}

static const struct option own_options[] = {
	{"base", "REV", option_text, FIELD(names[0]), "The commit to hold the head against."},
	{"head", "REV", option_text, FIELD(names[1]), "By default HEAD."},
	{"enforce", NULL, option_flag, FIELD(gate.is_enforced),
         "A confirmed regression or a broken budget gives exit code 1."},
	{"calibration", "FILE", option_text, FIELD(calibration_path),
         "By default " CALIBRATION_NAME " beside the manifest, if it is there."},
	{"threshold", "P", option_percent, FIELD(comparing.plan.threshold),
         "The smallest change that matters, for scenarios that name none; by default 2%."},
	{"pairs", "N", option_count, FIELD(comparing.plan.pairs),
         "So many pairs a scenario. By default until every metric is decided, and at most 40, or 10 once "
         "that takes 2m.",
         .min = DESIGN_AMPLE_PAIRS, .max = PLAN_MAX_PAIRS},
	{"budget", "T", option_duration, FIELD(comparing.plan.budget_ns),
         "In place of that limit, this much time a scenario, and as much for its rerun.", .min = 1},
	{"schedule", "HOW", option_choice, FIELD(comparing.plan.schedule),
         "lockstep, runs or auto, as for ab, where a scenario allows a choice.",
         OPTION_CHOICES(schedule_names)},
	KEEP_VSYNC_OPTION(FIELD(comparing.plan.keeps_vsync)),
	{0},
};

const struct command suite_gate_command = {
	.name = "suite gate",
	.summary = "Hold a commit's scenarios against those of its base",
	.operands = "[FILE]",
	.description =
		"Builds both commits in worktrees, and interleaves them. A regression must survive the "
		"correction for the number of metrics, pass the threshold, and show again in a rerun.",
	.groups = (const struct option_group[]){{"The gate", own_options, 0},
                                                {"Scenarios", manifest_options, 0},
                                                {NULL, selection_options, 0},
                                                {"The build", build_options, 0},
                                                {"Output", result_options, FIELD(comparing.output)},
                                                {NULL, page_options, FIELD(comparing.output)},
                                                {NULL, print_options, FIELD(comparing.output)},
                                                {NULL, detail_options, FIELD(comparing.output)},
                                                {0}},
	.run = gate,
};
