#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "cli/commands.h"
#include "cli/comparing.h"
#include "cli/each.h"
#include "cli/resuming.h"
#include "cli/same_work_options.h"
#include "experiment/repository.h"
#include "formats/io/result_folder.h"
#include "options/image_options.h"
#include "options/run_table.h"
#include "options/value_types.h"
#include "report/progress.h"

struct settings {
	struct comparing comparing;
	struct each_settings each;
	struct strings names, prepares, cleanups, experiments;
	const char *range, *build;
};

static bool check_repeats(const char *option, const struct strings *given, size_t arm_count,
                          struct error *error)
{
	if (given->count <= 1 || given->count == arm_count)
		return true;
	error_set(error, ERROR_INPUT, "--%s is given %zu times, for %zu arms", option, given->count,
	          arm_count);
	return error_hint(error, "give it once, or once an arm");
}

static const char *given_for(const struct strings *given, size_t arm)
{
	if (given->count == 0)
		return NULL;
	return given->items[given->count == 1 ? 0 : arm];
}

static bool add_arm(struct settings *settings, size_t index, const char *line, const char *experiments,
                    struct error *error)
{
	struct plan *plan = &settings->comparing.plan;
	if (!plan_add_arm(plan, settings->names.count > 1 ? settings->names.items[index] : NULL, line,
	                  plan->options.through_shell, given_for(&settings->prepares, index),
	                  given_for(&settings->cleanups, index), error))
		return false;
	if (experiments &&
	    !option_experiments(experiment_options, experiments, &plan->arms[index].experiments, error))
		return error_add_context(error, "--experiment");
	return true;
}

static bool make_plan(struct settings *settings, const struct strings *lines, struct error *error)
{
	struct plan *plan = &settings->comparing.plan;
	/* One command with one experiment is compared with itself, untouched. */
	bool is_alone = lines->count == 1 && settings->experiments.count == 1;
	size_t count = is_alone ? 2 : lines->count;
	if (count < 2) {
		error_set(error, ERROR_INPUT, "ab needs at least two arms, each one string");
		return error_hint(error, "for example: framelab ab --headless './game --old' './game --new'");
	}
	if (!check_repeats("name", &settings->names, count, error))
		return false;
	if (!check_repeats("experiment", &settings->experiments, count, error))
		return false;
	if (!check_repeats("prepare", &settings->prepares, count, error))
		return false;
	if (!check_repeats("cleanup", &settings->cleanups, count, error))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!add_arm(settings, i, lines->items[is_alone ? 0 : i],
		             is_alone && i == 0 ? NULL : given_for(&settings->experiments, i), error))
			return false;
	}
	plan->name = redact_text(settings->names.count == 1 ? settings->names.items[0]
	                                                    : plan->arms[0].target.label);
	return true;
}

static bool make_plan_of_commits(struct settings *settings, const struct strings *words, struct error *error)
{
	struct plan *plan = &settings->comparing.plan;
	AUTO_FREE char *line = target_line_of(words, plan->options.through_shell);
	if (words->count == 0) {
		error_set(error, ERROR_INPUT, "--git needs one command, which runs in each worktree");
		return error_hint(
			error,
			"for example: framelab ab --git main..HEAD --build 'make -j' -- ./game --demo");
	}
	if (settings->names.count == 0) {
		strings_add(&settings->names, "base");
		strings_add(&settings->names, "head");
	}
	plan->is_unbuilt = true;
	if (!make_plan(settings, &(struct strings){.items = (char *[]){line, line}, .count = 2}, error))
		return false;
	return comparing_prepare(&settings->comparing, error);
}

static bool build_commits(struct settings *settings, struct repository *repository,
                          const struct revision *ends, const char *folder, struct error *error)
{
	static const char *const names[] = {"base", "head"};
	struct plan *plan = &settings->comparing.plan;
	struct progress progress;
	bool is_built = true;
	if (repository_hides_changes(repository, ends[1].commit))
		output_warning("your tree has changes that the head commit lacks, and they are not measured");
	progress_init(&progress, settings->comparing.output.quiet);
	for (size_t i = 0; is_built && i < ARRAY_LENGTH(names); i++) {
		AUTO_FREE char *log_path = string_format("%s/logs/build-%s.log", folder, names[i]);
		AUTO_FREE char *milestone = string_format("building the %s, %.12s", names[i], ends[i].commit);
		progress_milestone(&progress, milestone);
		is_built = repository_build(repository, names[i], ends[i].commit, settings->build, log_path,
		                            &plan->arms[i].target, error);
		if (!is_built)
			error_add_context(error, "the %s, %.12s", names[i], ends[i].commit);
	}
	progress_clear(&progress);
	return is_built;
}

static bool prepare_commits(struct settings *settings, const struct strings *words,
                            struct repository *repository, struct revision *ends,
                            struct result_folder *folder, struct error *error)
{
	AUTO_FREE char *here = path_absolute(".");
	if (!make_plan_of_commits(settings, words, error))
		return false;
	if (!repository_open(repository, here, error))
		return false;
	if (!repository_resolve_range(repository, settings->range, ends, error))
		return false;
	if (!comparing_claim(&settings->comparing, folder, error))
		return false;
	return build_commits(settings, repository, ends, folder->path, error);
}

static int compare_commits(struct settings *settings, const struct strings *words)
{
	struct comparing *comparing = &settings->comparing;
	struct repository repository = {0};
	struct revision ends[2] = {0};
	struct result_folder folder = {0};
	struct error error;
	bool is_ready = prepare_commits(settings, words, &repository, ends, &folder, &error);
	int exit_code = is_ready ? comparing_run_into(comparing, folder.path) : output_error(&error);
	result_folder_release(&folder);
	repository_close(&repository);
	revision_finish(&ends[0]);
	revision_finish(&ends[1]);
	return exit_code;
}

/* With --git, the plan is made later, by compare_commits(). */
static bool prepare(struct settings *settings, char **arguments, struct strings *lines, struct error *error)
{
	if (!options_parse(&ab_command, arguments, settings, lines, error))
		return false;
	if (settings->each.globs.count == 0 && !each_check_unused(&settings->each, error))
		return false;
	if (settings->each.globs.count > 0 && settings->range) {
		error_set(error, ERROR_INPUT, "--each and --git do not go together");
		return error_hint(error,
		                  "install each commit's build in a folder, and name those in the arms");
	}
	if (settings->range)
		return true;
	if (settings->build)
		return error_set(error, ERROR_INPUT,
		                 "--build needs --git; --prepare runs a command before each run");
	return make_plan(settings, lines, error);
}

static int ab(char **arguments)
{
	struct settings settings = {.comparing = comparing_default()};
	struct strings lines = {0};
	struct error error;
	struct resuming resuming;
	bool ready = resuming_begin(&resuming, &ab_command, arguments, &error);
	settings.comparing.resumed = resuming.document;
	if (ready)
		ready = prepare(&settings, resuming_arguments(&resuming), &lines, &error);
	int exit_code = 0;
	if (!ready)
		exit_code = output_error(&error);
	else if (settings.range)
		exit_code = compare_commits(&settings, &lines);
	else if (settings.each.globs.count > 0)
		exit_code = each_run(&settings.comparing, &settings.each);
	else
		exit_code = comparing_run(&settings.comparing);
	comparing_finish(&settings.comparing);
	strings_finish(&settings.experiments);
	strings_finish(&settings.each.globs);
	strings_finish(&settings.names);
	strings_finish(&settings.prepares);
	strings_finish(&settings.cleanups);
	strings_finish(&lines);
	resuming_finish(&resuming);
	return exit_code;
}

static const struct option arm_options[] = {
	{"name", "NAME", option_list, offsetof(struct settings, names),
         "Given once an arm, names the arms. Given once, names the comparison."},
	{"prepare", "COMMAND", option_list, offsetof(struct settings, prepares),
         "A shell command to run before each run; given once, or once an arm."},
	{"cleanup", "COMMAND", option_list, offsetof(struct settings, cleanups), "Likewise, after each run."},
	{"experiment", "LIST", option_list, offsetof(struct settings, experiments),
         EXPERIMENT_HELP " Given once, or once an arm. A single arm is compared with itself, untouched.",
         OPTION_CHOICES(experiment_names)},
	{"git", "BASE..HEAD", option_text, offsetof(struct settings, range),
         "The arms are one command, given after --, in a worktree of each commit. With three dots, the base "
         "is where they parted."},
	{"build", "COMMAND", option_text, offsetof(struct settings, build),
         "A shell command that builds, in each of those."},
	{0},
};

const struct command ab_command = {
	.name = "ab",
	.summary = "Interleave two or more commands, and say which is faster",
	.operands = "'A' 'B' ['C'...]",
	.description = "Interleaves the arms until the answer is clear, and gives a verdict for each against "
		       "the first. An arm is one string, split as a shell splits words; leading NAME=value "
		       "words set its environment.",
	.groups =
		(const struct option_group[]){
			{"Arms", arm_options, 0},
			{"Many workloads", each_options, offsetof(struct settings, each)},
			{"What to measure", frame_options, offsetof(struct settings, comparing.plan.options)},
			{NULL, timing_options, offsetof(struct settings, comparing.plan.options)},
			{"Which frames they are", pin_options,
                         offsetof(struct settings, comparing.plan.options)},
			{NULL, region_options, offsetof(struct settings, comparing.plan.options)},
			{"Whether the work is the same", invariant_options,
                         offsetof(struct settings, comparing.plan)},
			{NULL, image_options, offsetof(struct settings, comparing.plan.image_rules)},
			{"What makes a run valid", renderer_options,
                         offsetof(struct settings, comparing.plan.options)},
			{NULL, validity_options, offsetof(struct settings, comparing.plan.options)},
			{"The verdict", verdict_options, offsetof(struct settings, comparing)},
			{NULL, resume_options, 0},
			{"How to run them", launch_options,
                         offsetof(struct settings, comparing.plan.options)},
			{"For a URL", web_options, offsetof(struct settings, comparing.plan.options)},
			{"VMs and other machines", remote_options,
                         offsetof(struct settings, comparing.plan.options)},
			{NULL, lockstep_options, offsetof(struct settings, comparing)},
			{"Output", result_options, offsetof(struct settings, comparing.output)},
			{NULL, page_options, offsetof(struct settings, comparing.output)},
			{NULL, print_options, offsetof(struct settings, comparing.output)},
			{NULL, detail_options, offsetof(struct settings, comparing.output)},
			{0},
		},
	.run = ab,
};
