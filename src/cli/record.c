#include "base/interrupt.h"
#include "base/memory.h"
#include "base/redact.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run_options.h"
#include "formats/result_folder.h"
#include "report/progress.h"
#include "run/run.h"

struct settings {
	struct output_settings output;
	struct run_options run;
	const char *name;
};

static void show_progress(void *progress, const struct stream *stream)
{
	if (!progress_is_due(progress))
		return;
	AUTO_FREE char *status = progress_of_stream(stream);
	progress_status(progress, status);
}

static int record_into(const struct settings *settings, const struct target *target, const char *folder)
{
	const struct run_options *options = &settings->run;
	struct display display = {0};
	struct run run = {0};
	struct progress progress;
	struct error error;
	struct run_spec spec = {
		.target = target,
		.options = options,
		.folder = folder,
		.display = options->headless ? &display : NULL,
		.inherits_input = true,
		.on_progress = show_progress,
		.observer = &progress,
	};
	progress_init(&progress, settings->output.quiet);
	bool recorded = (!options->headless ||
	                 display_start(&display, options->screen.width, options->screen.height, &error)) &&
	                run_start(&run, &spec, &error) && run_to_end(&run, INT64_MAX, &error) &&
	                run_conclude(&run, &error);
	progress_clear(&progress);
	int exit_code = run.result.ending == ENDING_INTERRUPTED                     ? EXIT_INTERRUPTED
	                : findings_status(&run.result.findings) == SEVERITY_INVALID ? EXIT_INVALID
	                                                                            : EXIT_DONE;
	exit_code = recorded ? output_run(&settings->output, &run.result, folder, exit_code)
	                     : output_error(&error);
	run_finish(&run);
	display_finish(&display);
	return exit_code;
}

static bool make_target(const struct settings *settings, const struct strings *operands,
                        struct target *target, struct error *error)
{
	if (operands->count == 0) {
		error_set(error, ERROR_INPUT, "record needs a command to run");
		return error_hint(error, "for example: framelab record --headless --frames 300 -- glxgears");
	}
	return target_from_words(target, operands, settings->run.through_shell, error) &&
	       target_check(target, error);
}

static int record(char **arguments)
{
	struct settings settings = {.run = run_options_default()};
	struct strings operands = {0};
	struct target target = {0};
	struct result_folder folder = {0};
	struct error error;
	interrupt_install();
	bool ready = options_parse(&record_command, arguments, &settings, &operands, &error) &&
	             make_target(&settings, &operands, &target, &error);
	AUTO_FREE char *name = ready ? redact_text(settings.name ? settings.name : target.label, NULL) : NULL;
	ready = ready && result_folder_claim(&folder, settings.output.folder, name, &error);
	int exit_code = ready ? record_into(&settings, &target, folder.path) : output_error(&error);
	result_folder_release(&folder);
	target_finish(&target);
	strings_finish(&operands);
	return exit_code;
}

static const struct option own_options[] = {
	{"name", "NAME", option_text, offsetof(struct settings, name), "Names the default result folder."},
	{0},
};

const struct command record_command = {
	.name = "record",
	.summary = "Run a program once, and keep its frames and findings",
	.operands = "-- [NAME=value...] COMMAND [ARGUMENT...]",
	.description =
		"Runs an unmodified GL or Vulkan program and records every frame. Without --frames or\n"
		"--duration, it waits for the program to exit.",
	.groups =
		(const struct option_group[]){
			{"What to measure", length_options, offsetof(struct settings, run)},
			{"How to run it", launch_options, offsetof(struct settings, run)},
			{"Output", result_options, offsetof(struct settings, output)},
			{NULL, print_options, offsetof(struct settings, output)},
			{NULL, own_options, 0},
			{0},
		},
	.takes_target = true,
	.run = record,
};
