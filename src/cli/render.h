/* Shows a stored result or a log: in the terminal, or as a page with its charts. */
#pragma once

#include "cli/output.h"
#include "run/source.h"

/* For a struct log_hints, and for a struct run_revision. */
extern const struct option hint_options[], revision_options[];

/* Of any kind but a run. */
bool show_result(const struct source *source, struct page *page, struct error *error);
/* Of a run that has been analysed, which it takes. */
void show_run_as_page(struct source *source, struct page *page);
/* Writes the page, with the command that made the source, or else this one. `source` may be NULL. */
bool show_save_page(struct page *page, const struct output_settings *settings, const char *title,
                    const struct source *source, struct error *error);
/*
 * For a command that has just saved and printed its result: writes the page, if it was asked for. Returns the
 * exit code.
 */
int show_afterwards(const struct output_settings *settings, const char *folder, int exit_code);
