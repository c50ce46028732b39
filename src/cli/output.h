/* How commands answer: results on standard output, errors on standard error, and an exit code. */
#pragma once

#include "formats/io/result_folder.h"
#include "formats/json/json.h"
#include "model/comparison.h"
#include "model/run.h"
#include "options/options.h"
#include "report/printer.h"

enum exit_code {
	EXIT_DONE,
	EXIT_CHECK_FAILED,
	EXIT_BAD_INPUT,
	EXIT_INVALID,
	EXIT_INTERRUPTED = 130
};

struct output_settings {
	const char *command_line; /* that made a stored result; NULL for the one that is running */
	bool json;
	bool quiet;
	bool verbose;
	bool forces;
	bool keeps_files; /* of the result that is in the folder, which goes on */
	const char *folder;
	const char *html;
};

#define FORCE_OPTION(offset)                                                                                 \
	{                                                                                                    \
		"force", NULL, option_flag, (offset),                                                        \
			"Also replace files that framelab did not write, but never an input."                \
	}

/* For every command, for those that also measure, and for those that print a run. */
extern const struct option print_options[], result_options[], detail_options[];
/* For commands that can make an HTML report: with `result_options`, and without. */
extern const struct option page_options[], lone_page_options[];

/* Prints the error, and returns its exit code. */
int output_error(const struct error *error);
void output_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Returns a printer for standard output. */
struct printer output_printer(void);
/* These print and free what they are given. They return `exit_code`, unless printing fails. */
int output_print(struct printer *printer, int exit_code);
int output_print_json(json_t *document, int exit_code);

/* Whether the file of --html may be written. */
bool output_check_html(const struct output_settings *settings, struct error *error);
/* Checks the file of --html too, so that no time is spent on a result that has no place. Call it once the
 * inputs are known. */
bool output_claim(const struct output_settings *settings, enum result_kind kind, const char *name,
                  struct result_folder *folder, struct error *error);
/* Writes the document under that name and the printer's text as summary.md, and frees both. */
bool output_save(const char *folder, const char *name, json_t *document, struct printer *summary,
                 struct error *error);
/* `folder` may be NULL. */
int output_run(const struct output_settings *settings, const struct run_result *result, const char *folder,
               int exit_code);
/* After printing through stdio. Returns the exit code. */
int output_flush(void);
