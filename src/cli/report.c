#include "base/file.h"
#include "cli/commands.h"
#include "cli/html_output.h"
#include "cli/log_options.h"

struct settings {
	struct output_settings output;
	struct analysis_options revision;
	struct log_hints hints;
};

static int report_run(const struct settings *settings, struct result_input *source)
{
	struct printer printer = {.style = STYLE_HTML};
	struct error error;
	if (!result_input_analyse(source, &settings->revision, &error))
		return output_error(&error);
	bool is_as_stored = source->run->is_as_stored;
	struct output_settings output = settings->output;
	output.command_line = json_string_value(json_object_get(source->document, "invocation"));
	int exit_code = 0;
	if (settings->output.json && is_as_stored)
		exit_code = output_print_json(json_incref(source->document), EXIT_DONE);
	else
		exit_code = output_run(&output, &source->run->result, NULL, EXIT_DONE);
	if (!settings->output.html)
		return exit_code;
	render_run_as_html(source, &printer);
	if (!html_output_save(&printer, &settings->output, path_name(source->path),
	                      is_as_stored ? source : NULL, &error))
		return output_error(&error);
	return exit_code;
}

static bool save_html(const struct settings *settings, const struct result_input *input, struct error *error)
{
	struct printer html = {.style = STYLE_HTML};
	if (!render_result(input, &html, error))
		return false;
	return html_output_save(&html, &settings->output, json_result_kind(input->document), input, error);
}

static int report_other(const struct settings *settings, const struct result_input *source)
{
	struct printer printer = output_printer();
	printer.is_verbose = settings->output.verbose;
	struct error error;
	if (analysis_options_are_set(&settings->revision)) {
		error_set(&error, ERROR_INPUT,
		          "--stream, --from, --to, --warmup-frames and --frame-budget are for a run, and %s "
		          "is none",
		          source->path);
		return output_error(&error);
	}
	bool is_shown = render_result(source, &printer, &error);
	if (is_shown && settings->output.html)
		is_shown = save_html(settings, source, &error);
	if (is_shown && !settings->output.json)
		return output_print(&printer, EXIT_DONE);
	text_finish(&printer.text);
	if (!is_shown)
		return output_error(&error);
	return output_print_json(json_incref(source->document), EXIT_DONE);
}

static bool open_input(char **arguments, struct settings *settings, struct strings *paths,
                       struct result_input *input, struct error *error)
{
	if (!options_parse(&report_command, arguments, settings, paths, error))
		return false;
	if (paths->count != 1)
		return error_set(error, ERROR_INPUT, "report needs one result folder or file");
	if (!result_input_open(input, paths->items[0], &settings->hints, error))
		return false;
	return output_check_html(&settings->output, error);
}

static int report(char **arguments)
{
	struct settings settings = {0};
	struct strings paths = {0};
	struct result_input source = {0};
	struct error error;
	bool is_open = open_input(arguments, &settings, &paths, &source, &error);
	int exit_code = 0;
	if (!is_open)
		exit_code = output_error(&error);
	else if (result_input_is_run(&source))
		exit_code = report_run(&settings, &source);
	else
		exit_code = report_other(&settings, &source);
	result_input_finish(&source);
	strings_finish(&paths);
	return exit_code;
}

const struct command report_command = {
	.name = "report",
	.summary = "Summarise a stored result, or another tool's log",
	.operands = "PATH",
	.description = "Takes a result folder or its JSON file; or a log of MangoHud, PresentMon, OCAT, "
		       "FrameView, CapFrameX, Afterburner, nvidia-smi, Google Benchmark or hyperfine, or a "
		       "plain table. The files are never changed.",
	.groups =
		(const struct option_group[]){
			{"Which frames", revision_options, offsetof(struct settings, revision)},
			{"Where a table is ambiguous", hint_options, offsetof(struct settings, hints)},
			{"Output", print_options, offsetof(struct settings, output)},
			{NULL, lone_page_options, offsetof(struct settings, output)},
			{NULL, detail_options, offsetof(struct settings, output)},
			{0},
		},
	.run = report,
};
