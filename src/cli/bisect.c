#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/inputs.h"
#include "base/memory.h"
#include "base/redact.h"
#include "cli/commands.h"
#include "cli/comparing.h"
#include "experiment/bisect.h"
#include "formats/io/result_folder.h"
#include "formats/json/gate_json.h"
#include "options/run_table.h"
#include "report/bisection_report.h"
#include "report/progress.h"

#define FIELD(member) offsetof(struct settings, member)

struct settings {
	struct comparing comparing;
	const char *build;
	bool restarts;
	/* While it runs. */
	bool is_incremental;
	struct repository repository;
	struct bisection bisection;
	struct result_folder folder;
	struct progress progress;
};

static bool save(void *self, const struct bisection *bisection, struct error *error)
{
	const struct settings *settings = self;
	struct printer printer = {.style = STYLE_MARKDOWN};
	struct bisection copy = *bisection;
	copy.findings = (struct findings){0};
	findings_add_all(&copy.findings, &bisection->findings);
	if (!bisection->is_finished)
		findings_add_unfinished(&copy.findings, "search", "The same command resumes it.");
	bisection_report(&printer, &copy, NULL);
	bool is_saved =
		output_save(settings->folder.path, BISECT_JSON, bisection_to_json(&copy), &printer, error);
	findings_finish(&copy.findings);
	return is_saved;
}

static void show_build(void *self, const char *commit)
{
	AUTO_FREE char *milestone = string_format("building %.12s", commit);
	progress_milestone(&((struct settings *)self)->progress, milestone);
}

/* The digest covers the commits, the folder and the arguments, less those on time limits and output.
 */
static char *fingerprint_of(const struct bisection *bisection, const char *here, char **arguments)
{
	static const char *const flags[] = {"--json", "-q", "--quiet", "--restart", "--force"};
	static const char *const valued[] = {"-o", "--output", "--budget", "--pairs"};
	struct text question = {0};
	bool is_in_target = false;
	text_printf(&question, "%s %s %s", bisection->good, bisection->bad, here);
	for (char **word = arguments; *word; word++) {
		AUTO_FREE char *name = string_copy_part(*word, strcspn(*word, "="));
		is_in_target = is_in_target || string_equal(*word, "--");
		bool is_valued = strings_contain(
			&(struct strings){.items = (char **)valued, .count = ARRAY_LENGTH(valued)}, name);
		bool is_flag = strings_contain(
			&(struct strings){.items = (char **)flags, .count = ARRAY_LENGTH(flags)}, name);
		if (is_in_target || (!is_valued && !is_flag))
			text_printf(&question, "\n%s", *word);
		else if (is_valued && !strchr(*word, '=') && word[1])
			word++;
	}
	AUTO_FREE char *all = text_take(&question);
	return string_digest(all);
}

static bool find_ends(struct settings *settings, const struct strings *operands, struct error *error)
{
	struct bisection *bisection = &settings->bisection;
	struct revision ends[2] = {0};
	AUTO_FREE char *here = path_absolute(".");
	bool is_found = repository_open(&settings->repository, here, error);
	for (size_t i = 0; is_found && i < ARRAY_LENGTH(ends); i++)
		is_found = repository_resolve(&settings->repository, operands->items[i], &ends[i], error);
	bisection->good = string_copy(ends[0].commit);
	bisection->bad = string_copy(ends[1].commit);
	revision_finish(&ends[0]);
	revision_finish(&ends[1]);
	if (!is_found)
		return false;
	AUTO_FREE char *fork = repository_ask(
		&settings->repository,
		(const char *const[]){"merge-base", bisection->good, bisection->bad, NULL}, error);
	if (string_equal(fork, bisection->good) && !string_equal(fork, bisection->bad))
		return true;
	error_set(error, ERROR_INPUT, "%s does not come before %s", operands->items[0], operands->items[1]);
	return error_hint(error, "give the older commit first, also to find where something got faster");
}

static bool prepare(struct settings *settings, char **arguments, const struct strings *operands,
                    struct error *error)
{
	struct plan *plan = &settings->comparing.plan;
	struct bisection *bisection = &settings->bisection;
	if (operands->count < 3) {
		error_set(error, ERROR_INPUT, "bisect needs a good commit, a bad one and a command");
		return error_hint(
			error, "for example: framelab bisect v1.2 HEAD --build 'make -j' -- ./game --demo");
	}
	AUTO_FREE char *here = path_absolute(".");
	AUTO_FREE char *line =
		target_line_of(&(struct strings){.items = operands->items + 2, .count = operands->count - 2},
	                       plan->options.through_shell);
	if (!bisect_add_arms(plan, line, error))
		return false;
	if (!comparing_prepare(&settings->comparing, error))
		return false;
	if (!find_ends(settings, operands, error))
		return false;
	settings->repository.keeps_builds = settings->is_incremental;
	plan->name = string_copy("bisect");
	bisection->metric = string_copy(plan->options.metric);
	bisection->command = redact_text(line);
	bisection->fingerprint = fingerprint_of(bisection, here, arguments);
	bisection->whole = bisection->own = NO_ESTIMATE;
	return true;
}

/* Takes over what an unfinished search with the same question has learnt. */
static bool claim_folder(struct settings *settings, struct error *error)
{
	struct bisection *bisection = &settings->bisection;
	struct bisection earlier = {0};
	struct error ignored;
	const char *asked = settings->comparing.output.folder;
	AUTO_FREE char *folder =
		asked ? string_copy(asked)
		      : string_format(DEFAULT_PARENT "/bisect-%.8s-%.8s-%.8s", bisection->good,
	                              bisection->bad, bisection->fingerprint);
	AUTO_FREE char *path = path_join(folder, BISECT_JSON);
	json_t *document = settings->restarts ? NULL : json_load_result(path, &ignored);
	bool resumes = false;
	if (document && bisection_from_json(document, &earlier, &ignored))
		resumes = !earlier.is_finished && string_equal(earlier.fingerprint, bisection->fingerprint);
	json_decref(document);
	inputs_forget(path);
	if (resumes) {
		struct bisection fresh = *bisection;
		AUTO_FREE char *milestone =
			string_format("resuming after %s", format_count(earlier.step_count, "step").text);
		progress_milestone(&settings->progress, milestone);
		*bisection = earlier;
		earlier = fresh;
		strings_finish(&bisection->candidates);
		findings_finish(&bisection->findings);
	}
	bisection_finish(&earlier);
	struct folder_request request = {.kind = RESULT_BISECTION,
	                                 .path = folder,
	                                 .forces = settings->comparing.output.forces,
	                                 .keeps_files = resumes};
	if (!result_folder_claim(&settings->folder, &request, error))
		return false;
	return save(settings, bisection, error);
}

static int search(struct settings *settings)
{
	struct bisection *bisection = &settings->bisection;
	struct bisect_order order = {.repository = &settings->repository,
	                             .plan = &settings->comparing.plan,
	                             .build = settings->build,
	                             .folder = settings->folder.path,
	                             .comparer = comparing_comparer(&settings->comparing),
	                             .on_build = show_build,
	                             .on_step = save,
	                             .observer = settings};
	struct printer printer = output_printer();
	struct error error;
	bool ok = bisect_run(&order, bisection, &error);
	progress_clear(&settings->progress);
	if (!ok && error.kind != ERROR_INTERRUPTED)
		return output_error(&error);
	if (ok && !save(settings, bisection, &error))
		return output_error(&error);
	int exit_code = EXIT_INVALID;
	if (!ok)
		exit_code = EXIT_INTERRUPTED;
	else if (bisection->commit)
		exit_code = EXIT_DONE;
	if (settings->comparing.output.json)
		return output_print_json(bisection_to_json(bisection), exit_code);
	bisection_report(&printer, bisection, settings->folder.path);
	return output_print(&printer, exit_code);
}

static int bisect(char **arguments)
{
	struct settings settings = {.comparing = comparing_default()};
	struct strings operands = {0};
	struct error error;
	bool is_ready = options_parse(&bisect_command, arguments, &settings, &operands, &error);
	if (is_ready)
		is_ready = prepare(&settings, arguments, &operands, &error);
	progress_init(&settings.progress, settings.comparing.output.quiet);
	if (is_ready)
		is_ready = claim_folder(&settings, &error);
	int exit_code = is_ready ? search(&settings) : output_error(&error);
	repository_close(&settings.repository);
	result_folder_release(&settings.folder);
	bisection_finish(&settings.bisection);
	comparing_finish(&settings.comparing);
	strings_finish(&operands);
	return exit_code;
}

static const struct option own_options[] = {
	{"build", "COMMAND", option_text, FIELD(build),
         "A shell command that builds, in each worktree. A commit for which it fails is skipped."},
	{"incremental", NULL, option_flag, FIELD(is_incremental),
         "Keep what the last commit's build left. The confirmation is still built afresh."},
	{"restart", NULL, option_flag, FIELD(restarts), "Do not resume an unfinished search."},
	{"threshold", "P", option_percent, FIELD(comparing.plan.threshold),
         "The smallest change that matters; by default 2%."},
	{"budget", "T", option_duration, FIELD(comparing.plan.budget_ns),
         "The most time for one commit's runs; by default 2m.", .min = 1},
	{"pairs", "N", option_count, FIELD(comparing.plan.pairs),
         "So many pairs a commit, in place of as many as it needs.", .min = DESIGN_AMPLE_PAIRS,
         .max = PLAN_MAX_PAIRS},
	{"schedule", "HOW", option_choice, FIELD(comparing.plan.schedule),
         "lockstep, runs or auto, as for ab.", OPTION_CHOICES(schedule_names)},
	KEEP_VSYNC_OPTION(FIELD(comparing.plan.keeps_vsync)),
	{"until-exit", NULL, option_flag, FIELD(comparing.plan.until_exit),
         "Measure each program until it exits."},
	{0},
};

const struct command bisect_command = {
	.name = "bisect",
	.summary = "Find the commit that made a program slower or faster",
	.operands = "GOOD BAD -- [NAME=value...] COMMAND [ARGUMENT...]",
	.description = "Builds commits in worktrees, and interleaves each with both ends. The command runs "
		       "in the worktree. After an interruption, the same command resumes.",
	.groups =
		(const struct option_group[]){
			{"The search", own_options, 0},
			{"What to measure", frame_options, FIELD(comparing.plan.options)},
			{NULL, timing_options, FIELD(comparing.plan.options)},
			{NULL, pin_options, FIELD(comparing.plan.options)},
			{NULL, region_options, FIELD(comparing.plan.options)},
			{"What makes a run valid", renderer_options, FIELD(comparing.plan.options)},
			{NULL, validity_options, FIELD(comparing.plan.options)},
			{"How to run it", launch_options, FIELD(comparing.plan.options)},
			{"For a URL", web_options, FIELD(comparing.plan.options)},
			{NULL, lockstep_options, FIELD(comparing)},
			{"Output", result_options, FIELD(comparing.output)},
			{NULL, print_options, FIELD(comparing.output)},
			{0},
		},
	.run = bisect,
};
