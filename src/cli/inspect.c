#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/invocation.h"
#include "base/memory.h"
#include "base/words.h"
#include "base/writing.h"
#include "cli/commands.h"
#include "cli/html_output.h"
#include "cli/record_run.h"
#include "formats/json/inspection_json.h"
#include "formats/json/model_json.h"
#include "options/run_table.h"
#include "render/inspection.h"
#include "report/html/html.h"

/* Asking about every draw makes that one frame slow. */
#define HANG_TIMEOUT_NS (60 * SECOND_NS)

enum {
	/* The results of the frame's queries come in during these. */
	TRAILING_FRAMES = 8
};

static void check_frame(const struct run_result *result, struct inspection *inspection)
{
	const struct stream *stream = run_result_stream(result);
	if (findings_status(&inspection->findings) == SEVERITY_INVALID || inspection->pass_count > 0)
		return;
	if (stream && stream->presents < inspection->frame)
		finding_hint(findings_add(&inspection->findings, FINDING_FRAME_NOT_SEEN,
		                          "The program ended after %s, before frame %" PRIu64 ".",
		                          format_count(stream->presents, "frame").text, inspection->frame),
		             "Choose an earlier one.");
	else
		finding_hint(findings_add(&inspection->findings, FINDING_FRAME_NOT_SEEN,
		                          "Frame %" PRIu64 " has no pass that framelab could see.",
		                          inspection->frame),
		             "Try another. It follows GL, Vulkan, WebGL and WebGPU, and a page has to draw "
		             "from its main thread.");
}

/* The run's other findings are about its frame times, which mean nothing here. */
static void describe_run(const struct run_result *result, struct inspection *inspection)
{
	const struct surface *surface = run_result_surface(result);
	for (size_t i = 0; i < result->findings.count; i++) {
		const struct finding *finding = &result->findings.items[i];
		bool is_of_frame = finding->id == FINDING_VALIDATION_ERROR ||
		                   finding->id == FINDING_PROBE_INCOMPLETE ||
		                   finding->id == FINDING_RESOURCE_FAILED;
		bool is_fatal = finding->severity == SEVERITY_INVALID &&
		                finding->id != FINDING_TOO_FEW_FRAMES &&
		                finding->id != FINDING_SCREENSHOT_MISSING;
		if (is_of_frame || is_fatal)
			findings_adopt(&inspection->findings, finding, finding->severity, NULL);
	}
	inspection->command = words_join(&result->recording->identity.command);
	inspection->renderer = string_copy(surface->renderer);
	inspection->api = string_copy(surface->api);
	if (result->captures.screenshot_count > 0)
		inspection->screenshot = string_copy(result->captures.screenshots[0].file);
	check_frame(result, inspection);
}

static bool load(const char *path, struct inspection *inspection, struct error *error)
{
	if (!file_exists(path))
		return true;
	json_t *document = json_load_result(path, error);
	if (!document)
		return false;
	bool is_read = inspection_from_json(document, inspection, error);
	json_decref(document);
	return is_read;
}

static bool save_page(struct output_settings output, const struct inspection *inspection, const char *folder,
                      const char *path, struct error *error)
{
	struct printer printer = {.style = STYLE_HTML};
	render_inspection(&printer, inspection, folder);
	if (output.html)
		return html_output_save(&printer, &output, path_name(folder), NULL, error);
	/* This page is a part of the result, and is replaced with it. */
	AUTO_FREE char *html = html_document(&printer, path_name(folder), invocation_line());
	return file_replace(path, html, strlen(html), error);
}

static int conclude(const struct record_settings *settings, const struct run_result *result,
                    const char *folder)
{
	struct inspection inspection = {.frame = settings->run.inspected_frame};
	struct error error;
	AUTO_FREE char *path = path_join(folder, INSPECTION_JSON);
	AUTO_FREE char *page = settings->output.html ? string_copy(settings->output.html)
	                                             : path_join(folder, INSPECTION_HTML);
	bool ok = load(path, &inspection, &error);
	describe_run(result, &inspection);
	json_t *document = inspection_to_json(&inspection);
	int exit_code = findings_status(&inspection.findings) == SEVERITY_INVALID ? EXIT_INVALID : EXIT_DONE;
	if (result->recording->ending == ENDING_INTERRUPTED)
		exit_code = EXIT_INTERRUPTED;
	if (ok)
		ok = json_save(document, path, &error);
	if (ok)
		ok = save_page(settings->output, &inspection, folder, page, &error);
	if (!ok) {
		exit_code = output_error(&error);
	} else if (settings->output.json) {
		exit_code = output_print_json(json_incref(document), exit_code);
	} else {
		struct printer printer = output_printer();
		AUTO_FREE char *line = string_format("Page: %s", page);
		printer.is_verbose = settings->output.verbose;
		render_inspection(&printer, &inspection, folder);
		printer_statement(&printer, TONE_PLAIN, line);
		printer_results(&printer, folder);
		exit_code = output_print(&printer, exit_code);
	}
	json_decref(document);
	inspection_finish(&inspection);
	return exit_code;
}

static bool prepare(char **arguments, struct record_settings *settings, struct strings *words,
                    struct error *error)
{
	struct run_options *options = &settings->run;
	options->hang_timeout_ns = HANG_TIMEOUT_NS;
	if (!options_parse(&inspect_command, arguments, settings, words, error))
		return false;
	if (words->count == 0 || !options->inspected_frame) {
		error_set(error, ERROR_INPUT, "inspect needs %s",
		          words->count ? "--frame N" : "a command to run");
		return error_hint(
			error, "for example: framelab inspect --headless --frame 100 -- glxgears; `framelab "
			       "record -v` shows which frames are the play");
	}
	options->length = (struct length){
		.frames = options->inspected_frame + TRAILING_FRAMES, .has_warmup = true, .lenient = true};
	options->screenshots = (struct frame_numbers){.items = {options->inspected_frame}, .count = 1};
	options->skips_thumbnails = true;
	strings_add(&options->demands.allowed, finding_kinds[FINDING_BLACK_FRAMES].code);
	strings_add(&options->demands.allowed, finding_kinds[FINDING_RESOLUTION_CHANGED].code);
	return true;
}

static int inspect(char **arguments)
{
	struct record_settings settings = {.run = run_options_default(), .conclude = conclude};
	struct strings words = {0};
	struct error error;
	int exit_code = prepare(arguments, &settings, &words, &error) ? record_run(&settings, &words)
	                                                              : output_error(&error);
	run_options_finish(&settings.run);
	strings_finish(&words);
	return exit_code;
}

#define RUN offsetof(struct record_settings, run)
#define OUTPUT offsetof(struct record_settings, output)

static const struct option own_options[] = {
	{"frame-on", "CALL", option_choice, offsetof(struct run_options, frame_on),
         "What ends a frame, as for record.", OPTION_CHOICES(frame_on_names)},
	{0},
};

const struct command inspect_command = {
	.name = "inspect",
	.summary = "List one frame's passes and draws, and point out waste",
	.operands = "-- [NAME=value...] COMMAND [ARGUMENT...]",
	.description = "Runs an unmodified program or page up to a frame. It shows each pass with a "
		       "thumbnail of its "
		       "target, and each draw and dispatch with its shader, its buffers and textures, and "
		       "the samples "
		       "that it wrote.",
	.groups =
		(const struct option_group[]){
			{"Which frame", inspect_options, RUN},
			{NULL, own_options, RUN},
			{NULL, pin_options, RUN},
			{NULL, experiment_options, RUN},
			{"What makes it valid", validity_options, RUN},
			{"How to run it", launch_options, RUN},
			{"For a URL", web_options, RUN},
			{"VMs and other machines", remote_options, RUN},
			{"Output", result_options, OUTPUT},
			{NULL, page_options, OUTPUT},
			{NULL, naming_options, 0},
			{NULL, print_options, OUTPUT},
			{NULL, detail_options, OUTPUT},
			{0},
		},
	.takes_target = true,
	.run = inspect,
};
