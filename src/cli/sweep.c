#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/redact.h"
#include "cli/commands.h"
#include "cli/comparing.h"
#include "cli/resuming.h"
#include "cli/same_work_options.h"
#include "options/image_options.h"
#include "options/run_table.h"
#include "options/value_types.h"

#define FIELD(member) offsetof(struct point, member)
#define KNOB_OPTION "--knob"

/* One combination of values. All of the command line is read anew for each. */
struct point {
	struct strings arguments, words;
	struct comparing comparing;
	struct strings knobs;
	const char *name, *prepare, *cleanup;
};

static bool add_knob(struct knobs *knobs, const char *text, struct error *error)
{
	size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
	if (length == 0 || text[length] != '=') {
		error_set(error, ERROR_INPUT, "--knob: \"%s\" is not NAME=VALUE,VALUE", text);
		return error_hint(error, "for example: --knob size=320x240,640x480");
	}
	struct knob *knob = ARRAY_APPEND(knobs->items, knobs->count);
	AUTO_FREE char *list = string_copy(text + length + 1);
	knob->name = string_copy_part(text, length);
	for (char *rest = list, *value; (value = strsep(&rest, ","));) {
		value += strspn(value, " ");
		if (strings_contain(&knob->values, value))
			return error_set(error, ERROR_INPUT, "--knob %s has the value \"%s\" twice",
			                 knob->name, value);
		strings_add(&knob->values, value);
	}
	for (const struct knob *other = knobs->items; other < knob; other++) {
		if (string_equal(other->name, knob->name))
			return error_set(error, ERROR_INPUT, "there are two knobs named %s", knob->name);
	}
	if (knob->values.count < 2)
		return error_set(error, ERROR_INPUT,
		                 "--knob %s needs at least two values, with commas between", knob->name);
	if (knobs_point_count(knobs) <= COMPARISON_MAX_ARMS)
		return true;
	return error_set(error, ERROR_INPUT, "the knobs make %zu combinations, and the limit is %d",
	                 knobs_point_count(knobs), COMPARISON_MAX_ARMS);
}

/* The knobs are found before the options are parsed, as a value with a knob in it would not parse. */
static bool find_knobs(char **arguments, struct knobs *knobs, struct error *error)
{
	for (char **word = arguments; *word && strcmp(*word, "--") != 0; word++) {
		const char *text = NULL;
		if (string_starts_with(*word, KNOB_OPTION "="))
			text = *word + strlen(KNOB_OPTION "=");
		else if (strcmp(*word, KNOB_OPTION) == 0)
			text = word[1];
		if (text && !add_knob(knobs, text, error))
			return false;
	}
	if (knobs->count > 0)
		return true;
	error_set(error, ERROR_INPUT, "sweep needs a --knob");
	return error_hint(error,
	                  "for example: framelab sweep --knob size=320x240,640x480 -- glmark2 -s {size}");
}

/* Returns the knob whose {NAME} the text begins with, or the count of knobs if there is none. */
static size_t knob_at(const char *text, const struct knobs *knobs)
{
	size_t length = strcspn(text, "}");
	if (*text != '{' || !text[length])
		return knobs->count;
	for (size_t knob = 0; knob < knobs->count; knob++) {
		const char *name = knobs->items[knob].name;
		if (length == strlen(name) + 1 && string_starts_with(text + 1, name))
			return knob;
	}
	return knobs->count;
}

static bool has_mark(char **arguments, const struct knob *knob)
{
	AUTO_FREE char *mark = string_format("{%s}", knob->name);
	for (char **word = arguments; *word; word++) {
		if (strstr(*word, mark))
			return true;
	}
	return false;
}

/* A knob without a mark is the SDK's. */
static bool set_sdk_knobs(char **arguments, const struct knobs *knobs, size_t index, struct plan *own,
                          struct error *error)
{
	for (size_t i = 0; i < knobs->count; i++) {
		const struct knob *knob = &knobs->items[i];
		if (has_mark(arguments, knob))
			continue;
		if (!own->wants_live && own->schedule != SCHEDULE_LIVE) {
			error_set(error, ERROR_INPUT,
			          "{%s} is neither in the command nor in an option, so the knob would change "
			          "nothing",
			          knob->name);
			return error_hint(error, "for a FRAMELAB_KNOB of that name, add --live");
		}
		AUTO_FREE char *assignment = string_format(
			"%s=%s", knob->name, knob->values.items[knobs_level_at(knobs, i, index)]);
		if (!option_knob(NULL, assignment, &own->options.knobs, error))
			return error_add_context(error, "--knob %s", knob->name);
	}
	return true;
}

/* The marks are replaced in one pass, so that a value is never taken for a mark. */
static char *fill_in(const char *word, const struct knobs *knobs, size_t point)
{
	struct text filled = {0};
	text_add(&filled, "");
	while (*word) {
		size_t knob = *word == '{' ? knob_at(word, knobs) : knobs->count;
		if (knob < knobs->count) {
			text_add(&filled,
			         knobs->items[knob].values.items[knobs_level_at(knobs, knob, point)]);
			word += strcspn(word, "}") + 1;
		} else {
			text_add_char(&filled, *word);
			word++;
		}
	}
	return text_take(&filled);
}

/* Of any other option only the first point's value is used, so a knob in it would seem to have no effect. */
static bool may_have_knob(const struct option *option)
{
	bool is_run_option = option->print != NULL;
	if (is_run_option)
		return !(option->restrictions & OPTION_SAME_IN_ALL_ARMS);
	return string_equal(option->name, "prepare") || string_equal(option->name, "cleanup") ||
	       string_equal(option->name, "knob");
}

static bool add_point(char **arguments, const struct knobs *knobs, struct point *points, size_t index,
                      struct error *error)
{
	struct point *point = &points[index];
	struct plan *plan = &points[0].comparing.plan;
	struct plan *own = &point->comparing.plan;
	struct strings name = {0};
	point->comparing = comparing_default();
	for (char **word = arguments; *word; word++)
		strings_add_owned(&point->arguments, fill_in(*word, knobs, index));
	if (!options_parse(&sweep_command, point->arguments.items, point, &point->words, error))
		return false;
	if (point->words.count == 0)
		return error_set(error, ERROR_INPUT, "sweep needs a command to run");
	if (!set_sdk_knobs(arguments, knobs, index, own, error))
		return false;
	const struct option *shared = options_find_difference(&sweep_command, points[0].arguments.items,
	                                                      point->arguments.items, may_have_knob);
	if (shared)
		return error_set(error, ERROR_INPUT,
		                 "--%s: a knob can change how the program runs, but not how the runs are "
		                 "compared or where they are kept",
		                 shared->name);
	for (size_t i = 0; i < knobs->count; i++)
		strings_add_owned(
			&name, string_format("%s=%s", knobs->items[i].name,
		                             knobs->items[i].values.items[knobs_level_at(knobs, i, index)]));
	AUTO_FREE char *plain = strings_join(&name, ",");
	AUTO_FREE char *redacted = redact_text(plain);
	/* Secrets all read alike, and names have to differ. */
	AUTO_FREE char *label = string_equal(plain, redacted) ? string_copy(plain)
	                                                      : string_format("combination %zu", index + 1);
	AUTO_FREE char *line = target_line_of(&point->words, own->options.through_shell);
	strings_finish(&name);
	if (!plan_add_arm(plan, label, line, own->options.through_shell, point->prepare, point->cleanup,
	                  error))
		return false;
	plan->arms[index].options = &own->options;
	if (index == 0)
		return true;
	if (!run_options_complete(&own->options, error))
		return false;
	return invariants_complete(own, error);
}

static int sweep_with(char **arguments, const json_t *resumed)
{
	struct knobs knobs = {0};
	struct error error;
	bool is_ready = find_knobs(arguments, &knobs, &error);
	size_t count = is_ready ? knobs_point_count(&knobs) : 0;
	AUTO_FREE struct point *points = memory_zeroed(count, sizeof(*points));
	for (size_t i = 0; is_ready && i < count; i++)
		is_ready = add_point(arguments, &knobs, points, i, &error);
	if (is_ready) {
		struct plan *plan = &points[0].comparing.plan;
		points[0].comparing.resumed = resumed;
		plan->knobs = &knobs;
		plan->name = redact_text(points[0].name ? points[0].name : plan->arms[0].target.label);
	}
	int exit_code = is_ready ? comparing_run(&points[0].comparing) : output_error(&error);
	for (size_t i = 0; i < count; i++) {
		comparing_finish(&points[i].comparing);
		strings_finish(&points[i].arguments);
		strings_finish(&points[i].words);
		strings_finish(&points[i].knobs);
	}
	knobs_finish(&knobs);
	return exit_code;
}

static int sweep(char **arguments)
{
	struct resuming resuming;
	struct error error;
	int exit_code = 0;
	if (resuming_begin(&resuming, &sweep_command, arguments, &error))
		exit_code = sweep_with(resuming_arguments(&resuming), resuming.document);
	else
		exit_code = output_error(&error);
	resuming_finish(&resuming);
	return exit_code;
}

static const struct option own_options[] = {
	{"knob", "NAME=V1,V2,...", option_list, FIELD(knobs),
         "{NAME} in the command and in options takes each value. Several knobs make a grid."},
	{"live", NULL, option_flag, FIELD(comparing.plan.wants_live),
         "Switch the values inside one running program: those in --setup-js, and the SDK's FRAMELAB_KNOB for "
         "a knob whose {NAME} stands nowhere."},
	{"counter", "METRIC", option_list, FIELD(comparing.plan.shown),
         "Also show this metric, or this counter of the SDK's, in each row. May be repeated."},
	{"name", "NAME", option_text, FIELD(name), "Names the comparison."},
	{"prepare", "COMMAND", option_text, FIELD(prepare), "A shell command to run before each run."},
	{"cleanup", "COMMAND", option_text, FIELD(cleanup), "Likewise, after each run."},
	{0},
};

const struct command sweep_command = {
	.name = "sweep",
	.summary = "Compare the values of a setting, and say how the cost scales",
	.operands = "--knob NAME=V1,V2,... -- COMMAND [ARGUMENT...]",
	.description = "Works as ab does, with an arm for each value, or for each combination of several "
		       "knobs' values.",
	.groups =
		(const struct option_group[]){
			{"Knobs", own_options, 0},
			{"What to measure", frame_options, FIELD(comparing.plan.options)},
			{NULL, experiment_options, FIELD(comparing.plan.options)},
			{NULL, timing_options, FIELD(comparing.plan.options)},
			{"Which frames they are", pin_options, FIELD(comparing.plan.options)},
			{NULL, region_options, FIELD(comparing.plan.options)},
			{"Whether the work is the same", invariant_options, FIELD(comparing.plan)},
			{NULL, image_options, FIELD(comparing.plan.image_rules)},
			{"What makes a run valid", renderer_options, FIELD(comparing.plan.options)},
			{NULL, validity_options, FIELD(comparing.plan.options)},
			{"The verdict", verdict_options, FIELD(comparing)},
			{NULL, resume_options, 0},
			{"How to run them", launch_options, FIELD(comparing.plan.options)},
			{"For a URL", web_options, FIELD(comparing.plan.options)},
			{"VMs and other machines", remote_options, FIELD(comparing.plan.options)},
			{NULL, lockstep_options, FIELD(comparing)},
			{"Output", result_options, FIELD(comparing.output)},
			{NULL, page_options, FIELD(comparing.output)},
			{NULL, print_options, FIELD(comparing.output)},
			{NULL, detail_options, FIELD(comparing.output)},
			{0},
		},
	.takes_target = true,
	.run = sweep,
};
