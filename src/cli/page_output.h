/* Writes the page that --html asks for. */
#pragma once

#include "cli/output.h"
#include "render/result.h"

/* Writes the page, with the command that made the source, or else this one. `source` may be NULL. */
bool page_output_save(struct page *page, const struct output_settings *settings, const char *title,
                      const struct source *source, struct error *error);
/*
 * For a command that has just saved and printed its result: writes the page, if it was asked for. Returns the
 * exit code.
 */
int page_output_afterwards(const struct output_settings *settings, const char *folder, int exit_code);
