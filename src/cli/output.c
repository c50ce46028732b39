#include "cli/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analyze/frames/frame_metrics.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/values.h"
#include "base/writing.h"
#include "formats/io/replacing.h"
#include "formats/json/run_json.h"
#include "report/html/html.h"
#include "report/run_report.h"

const struct option print_options[] = {
	{"json", NULL, option_flag, offsetof(struct output_settings, json),
         "Print the result's JSON, and nothing else, on standard output."},
	{0},
};

const struct option result_options[] = {
	{"output", "DIR", option_text, offsetof(struct output_settings, folder),
         "The result folder; by default framelab-out/<time>-<name>. An earlier result there is replaced.",
         'o'},
	FORCE_OPTION(offsetof(struct output_settings, forces)),
	{"quiet", NULL, option_flag, offsetof(struct output_settings, quiet), "Show no progress.", 'q'},
	{0},
};

#define PAGE_OPTION                                                                                          \
	{                                                                                                    \
		"html", "FILE", option_text, offsetof(struct output_settings, html),                         \
			"Also write the result as an HTML report with charts, which works offline."          \
	}

const struct option page_options[] = {PAGE_OPTION, {0}};
const struct option lone_page_options[] = {
	PAGE_OPTION, FORCE_OPTION(offsetof(struct output_settings, forces)), {0}};

const struct option detail_options[] = {
	{"verbose", NULL, option_flag, offsetof(struct output_settings, verbose),
         "Show all of the result. By default it is cut to about one screen.", 'v'},
	{0},
};

static void print_safely(const char *label, const char *raw)
{
	AUTO_FREE char *redacted = redact_text(raw);
	AUTO_FREE char *escaped = escape_terminal(redacted);
	fprintf(stderr, "%s%s\n", label, escaped);
}

int output_error(const struct error *error)
{
	static const int codes[] = {
		[ERROR_INPUT] = EXIT_BAD_INPUT,
		[ERROR_WORKLOAD] = EXIT_INVALID,
		[ERROR_SYSTEM] = EXIT_INVALID,
		[ERROR_INTERRUPTED] = EXIT_INTERRUPTED,
	};
	print_safely("framelab: ", error->message);
	if (*error->hint)
		print_safely("  hint: ", error->hint);
	return codes[error->kind];
}

void output_warning(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *message = string_vformat(format, arguments);
	va_end(arguments);
	print_safely("framelab: warning: ", message);
}

struct printer output_printer(void)
{
	struct winsize size = {0};
	const char *no_colour = getenv("NO_COLOR");
	bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
	bool has_colour = is_terminal && !(no_colour && *no_colour) && !string_equal(getenv("TERM"), "dumb");
	return (struct printer){.style = has_colour ? STYLE_COLOUR : STYLE_PLAIN, .width = size.ws_col};
}

/* A reader that has seen enough, such as `head`, is no failure. */
static int after_writing(bool is_written, int exit_code)
{
	struct error error;
	if (is_written || errno == EPIPE)
		return exit_code;
	error_set(&error, ERROR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
	return output_error(&error);
}

static int print(const char *text, int exit_code)
{
	return after_writing(descriptor_write_all(STDOUT_FILENO, text, strlen(text)), exit_code);
}

int output_print(struct printer *printer, int exit_code)
{
	AUTO_FREE char *text = text_take(&printer->text);
	return print(text, exit_code);
}

int output_print_json(json_t *document, int exit_code)
{
	AUTO_FREE char *text = json_print(document);
	json_decref(document);
	return print(text, exit_code);
}

bool output_check_html(const struct output_settings *settings, struct error *error)
{
	if (!settings->html)
		return true;
	AUTO_FREE char *folder = path_parent(settings->html);
	if (access(folder, W_OK | X_OK) != 0 && errno != ENOENT)
		return error_set(error, ERROR_INPUT, "--html: cannot write in %s: %s", folder,
		                 strerror(errno));
	if (!replacing_check(settings->html, HTML_MARK, settings->forces, error))
		return error_add_context(error, "--html");
	return true;
}

bool output_claim(const struct output_settings *settings, enum result_kind kind, const char *name,
                  struct result_folder *folder, struct error *error)
{
	struct folder_request request = {.kind = kind,
	                                 .path = settings->folder,
	                                 .name = name,
	                                 .forces = settings->forces,
	                                 .keeps_files = settings->keeps_files};
	if (!output_check_html(settings, error))
		return false;
	return result_folder_claim(folder, &request, error);
}

bool output_save(const char *folder, const char *name, json_t *document, struct printer *summary,
                 struct error *error)
{
	AUTO_FREE char *json_path = path_join(folder, name);
	AUTO_FREE char *summary_path = path_join(folder, "summary.md");
	AUTO_FREE char *text = text_take(&summary->text);
	bool is_saved = json_save(document, json_path, error);
	if (is_saved)
		is_saved = file_replace(summary_path, text, strlen(text), error);
	json_decref(document);
	return is_saved;
}

int output_run(const struct output_settings *settings, const struct run_result *result, const char *folder,
               int exit_code)
{
	if (settings->json)
		return output_print_json(run_to_json(result), exit_code);
	struct printer printer = output_printer();
	printer.is_verbose = settings->verbose;
	printer.command_line = settings->command_line;
	const struct stream *stream = run_result_stream(result);
	AUTO_VALUES struct values intervals_ns =
		stream ? frame_intervals(stream, &result->window) : (struct values){0};
	run_report(&printer, result, intervals_ns.items, folder);
	return output_print(&printer, exit_code);
}

int output_flush(void)
{
	return after_writing(fflush(stdout) == 0 && !ferror(stdout), EXIT_DONE);
}
