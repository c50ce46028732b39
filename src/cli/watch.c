#include <errno.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/record_run.h"
#include "options/run_table.h"

/* X leaves the top three bits of an id clear. */
#define LARGEST_WINDOW_ID 0x1fffffff

static bool option_window(const struct option *option, const char *value, void *field, struct error *error)
{
	char *end = NULL;
	errno = 0;
	long long id = strtoll(value, &end, string_starts_with(value, "0x") ? 16 : 10);
	*(uint32_t *)field = (uint32_t)id;
	bool is_number = end != value && !*end && !errno;
	if (is_number && id > 0 && id <= LARGEST_WINDOW_ID)
		return true;
	error_set(error, ERROR_INPUT, "\"%s\" is not a window's id", value);
	return error_hint(error, "`xwininfo` shows it, such as 0x3a00007");
}

static bool check_subject(const struct record_settings *settings, const struct strings *words,
                          struct error *error)
{
	if (!settings->window == (words->count == 0)) {
		error_set(error, ERROR_INPUT, "watch needs either --window or a command to run");
		return error_hint(error, "for example: framelab watch --window 0x3a00007 --duration 10s");
	}
	if (settings->window && (settings->run.headless || settings->run.start.awaited_output))
		return error_set(error, ERROR_INPUT,
		                 "--headless and --start-when output: need a command, not --window");
	return true;
}

static int watch(char **arguments)
{
	struct record_settings settings = {.run = run_options_default()};
	struct strings words = {0};
	struct error error;
	settings.run.metric = METRIC_WINDOW_DISTINCT_FPS;
	settings.run.watches_only = true;
	bool ready = options_parse(&watch_command, arguments, &settings, &words, &error);
	if (ready)
		ready = check_subject(&settings, &words, &error);
	int exit_code = ready ? record_run(&settings, &words) : output_error(&error);
	run_options_finish(&settings.run);
	strings_finish(&words);
	return exit_code;
}

static const struct option own_options[] = {
	{"window", "ID", option_window, offsetof(struct record_settings, window),
         "An existing X11 window, such as a VM's, in place of a command."},
	{0},
};

const struct command watch_command = {
	.name = "watch",
	.summary = "Count the frames that really reach a window",
	.operands = "--window ID | -- COMMAND [ARGUMENT...]",
	.description = "Counts pixel-distinct pictures in an X11 window. Nothing is loaded into the program. "
		       "Without --duration, it goes on until the program exits or the window closes.",
	.groups =
		(const struct option_group[]){
			{"What to measure", own_options, 0},
			{NULL, timing_options, offsetof(struct record_settings, run)},
			{"What makes it valid", validity_options, offsetof(struct record_settings, run)},
			{"How to run it", launch_options, offsetof(struct record_settings, run)},
			{"Output", result_options, offsetof(struct record_settings, output)},
			{NULL, naming_options, 0},
			{NULL, print_options, offsetof(struct record_settings, output)},
			{NULL, detail_options, offsetof(struct record_settings, output)},
			{0},
		},
	.takes_target = true,
	.run = watch,
};
