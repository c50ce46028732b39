#include "base/redact.h"
#include "cli/commands.h"
#include "cli/comparing.h"
#include "cli/image_options.h"
#include "cli/place_options.h"
#include "cli/run_options.h"
#include "cli/same_work_options.h"

struct settings {
	struct comparing comparing;
	struct strings names, prepares, cleanups, experiments;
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
	return given->count == 0 ? NULL : given->items[given->count == 1 ? 0 : arm];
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
	    !option_choice_set(experiment_options, experiments, &plan->arms[index].experiments, error))
		return error_place(error, "--experiment");
	plan->arms[index].experiments &= ~(1U << EXPERIMENT_NONE);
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
	if (!check_repeats("name", &settings->names, count, error) ||
	    !check_repeats("experiment", &settings->experiments, count, error) ||
	    !check_repeats("prepare", &settings->prepares, count, error) ||
	    !check_repeats("cleanup", &settings->cleanups, count, error))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!add_arm(settings, i, lines->items[is_alone ? 0 : i],
		             is_alone && i == 0 ? NULL : given_for(&settings->experiments, i), error))
			return false;
	}
	plan->name = redact_text(
		settings->names.count == 1 ? settings->names.items[0] : plan->arms[0].target.label, NULL);
	return true;
}

static int ab(char **arguments)
{
	struct settings settings = {comparing_default()};
	struct strings lines = {0};
	struct error error;
	bool ready = options_parse(&ab_command, arguments, &settings, &lines, &error) &&
	             make_plan(&settings, &lines, &error);
	int exit_code = ready ? comparing_run(&settings.comparing) : output_error(&error);
	comparing_finish(&settings.comparing);
	strings_finish(&settings.experiments);
	strings_finish(&settings.names);
	strings_finish(&settings.prepares);
	strings_finish(&settings.cleanups);
	strings_finish(&lines);
	return exit_code;
}

static const struct option arm_options[] = {
	{"name", "NAME", option_list, offsetof(struct settings, names),
         "Given once an arm, names the arms. Given once, names the comparison."},
	{"prepare", "COMMAND", option_list, offsetof(struct settings, prepares),
         "A shell command to run before each run; given once, or once an arm."},
	{"cleanup", "COMMAND", option_list, offsetof(struct settings, cleanups), "Likewise, after each run."},
	{"experiment", "LIST", option_list, offsetof(struct settings, experiments),
         EXPERIMENT_HELP " Given once, or once an arm. A single arm is compared with itself, untouched."},
	{0},
};

const struct command ab_command = {
	.name = "ab",
	.summary = "Interleave two or more commands, and say which is faster",
	.operands = "'A' 'B' ['C'...]",
	.description = "Interleaves the arms until the answer is clear, and gives a verdict for each against "
		       "the first.\n"
		       "An arm is one string, split as a shell splits words; leading NAME=value words set "
		       "its environment.",
	.groups =
		(const struct option_group[]){
			{"Arms", arm_options, 0},
			{"What to measure", frame_options, offsetof(struct settings, comparing.plan.options)},
			{NULL, timing_options, offsetof(struct settings, comparing.plan.options)},
			{"Which frames they are", pin_options,
                         offsetof(struct settings, comparing.plan.options)},
			{NULL, place_options, offsetof(struct settings, comparing.plan.options)},
			{"Whether the work is the same", invariant_options,
                         offsetof(struct settings, comparing.plan)},
			{NULL, image_options, offsetof(struct settings, comparing.plan.image_rules)},
			{"What makes a run valid", renderer_options,
                         offsetof(struct settings, comparing.plan.options)},
			{NULL, validity_options, offsetof(struct settings, comparing.plan.options)},
			{"The verdict", verdict_options, offsetof(struct settings, comparing)},
			{"How to run them", launch_options,
                         offsetof(struct settings, comparing.plan.options)},
			{NULL, lockstep_options, offsetof(struct settings, comparing)},
			{"Output", result_options, offsetof(struct settings, comparing.output)},
			{NULL, print_options, offsetof(struct settings, comparing.output)},
			{0},
		},
	.run = ab,
};
