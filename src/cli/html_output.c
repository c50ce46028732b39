#include "cli/html_output.h"

#include <string.h>

#include "base/file.h"
#include "base/invocation.h"
#include "base/memory.h"
#include "base/writing.h"
#include "report/html/html.h"

bool html_output_save(struct printer *printer, const struct output_settings *settings, const char *title,
                      const struct result_input *source, struct error *error)
{
	const char *stored =
		source ? json_string_value(json_object_get(source->document, "invocation")) : NULL;
	AUTO_FREE char *html = html_document(printer, title, stored ? stored : invocation_line());
	AUTO_FREE char *folder = path_parent(settings->html);
	if (!output_check_html(settings, error))
		return false;
	if (!folder_make_with_parents(folder, error))
		return false;
	return file_replace(settings->html, html, strlen(html), error);
}

static bool render_folder(const char *folder, struct result_input *input, struct printer *printer,
                          struct error *error)
{
	if (!result_input_open(input, folder, &(struct log_hints){0}, error))
		return false;
	if (!result_input_is_run(input))
		return render_result(input, printer, error);
	if (!result_input_analyse(input, &(struct analysis_options){0}, error))
		return false;
	render_run_as_html(input, printer);
	return true;
}

int html_output_afterwards(const struct output_settings *settings, const char *folder, int exit_code)
{
	struct result_input input = {0};
	struct printer printer = {.style = STYLE_HTML};
	struct error error;
	if (!settings->html)
		return exit_code;
	bool is_shown = render_folder(folder, &input, &printer, &error);
	if (is_shown)
		is_shown = html_output_save(&printer, settings, path_name(folder), &input, &error);
	result_input_finish(&input);
	int html_code = is_shown ? EXIT_DONE : output_error(&error);
	return exit_code == EXIT_DONE ? html_code : exit_code;
}
