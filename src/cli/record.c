#include "cli/commands.h"
#include "cli/recording.h"
#include "cli/region_options.h"
#include "cli/run_options.h"

static int record(char **arguments)
{
	struct recording recording = {.run = run_options_default()};
	struct strings words = {0};
	struct error error;
	bool ready = options_parse(&record_command, arguments, &recording, &words, &error);
	if (ready && words.count == 0) {
		error_set(&error, ERROR_INPUT, "record needs a command to run");
		ready = error_hint(&error,
		                   "for example: framelab record --headless --frames 300 -- glxgears");
	}
	int exit_code = ready ? recording_run(&recording, &words) : output_error(&error);
	run_options_finish(&recording.run);
	strings_finish(&words);
	return exit_code;
}

const struct command record_command = {
	.name = "record",
	.summary = "Run a program once, and keep its frames, samples and findings",
	.operands = "-- [NAME=value...] COMMAND [ARGUMENT...]",
	.description = "Runs an unmodified GL or Vulkan program and records every frame. Without --frames or "
		       "--duration, it waits for the program to exit.",
	.groups =
		(const struct option_group[]){
			{"What to measure", frame_options, offsetof(struct recording, run)},
			{NULL, experiment_options, offsetof(struct recording, run)},
			{NULL, timing_options, offsetof(struct recording, run)},
			{"Which frames they are", pin_options, offsetof(struct recording, run)},
			{NULL, region_options, offsetof(struct recording, run)},
			{"What makes it valid", renderer_options, offsetof(struct recording, run)},
			{NULL, validity_options, offsetof(struct recording, run)},
			{"How to run it", launch_options, offsetof(struct recording, run)},
			{"For a URL", web_options, offsetof(struct recording, run)},
			{"VMs and other machines", remote_options, offsetof(struct recording, run)},
			{"Output", result_options, offsetof(struct recording, output)},
			{NULL, page_options, offsetof(struct recording, output)},
			{NULL, naming_options, 0},
			{NULL, print_options, offsetof(struct recording, output)},
			{NULL, detail_options, offsetof(struct recording, output)},
			{0},
		},
	.takes_target = true,
	.run = record,
};
