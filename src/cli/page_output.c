#include "cli/page_output.h"

#include <string.h>

#include "base/file.h"
#include "base/invocation.h"
#include "base/memory.h"
#include "base/writing.h"
#include "report/html/html.h"

bool page_output_save(struct page *page, const struct output_settings *settings, const char *title,
                      const struct source *source, struct error *error)
{
	const char *stored =
		source ? json_string_value(json_object_get(source->document, "invocation")) : NULL;
	AUTO_FREE char *html = html_document(page, title, stored ? stored : invocation_line());
	AUTO_FREE char *folder = path_parent(settings->html);
	if (!output_check_page(settings, error))
		return false;
	if (!folder_make_with_parents(folder, error))
		return false;
	return file_replace(settings->html, html, strlen(html), error);
}

int page_output_afterwards(const struct output_settings *settings, const char *folder, int exit_code)
{
	struct source source = {0};
	struct page page = {PAGE_HTML};
	struct error error;
	if (!settings->html)
		return exit_code;
	bool is_shown =
		source_open(&source, folder, &(struct log_hints){0}, &error) &&
		(source_is_run(&source) ? source_analyse(&source, &(struct analysis_options){0}, &error)
	                                : render_result(&source, &page, &error));
	if (is_shown && source_is_run(&source))
		render_run_as_page(&source, &page);
	is_shown = is_shown && page_output_save(&page, settings, path_name(folder), &source, &error);
	source_finish(&source);
	int page_code = is_shown ? EXIT_DONE : output_error(&error);
	return exit_code == EXIT_DONE ? page_code : exit_code;
}
