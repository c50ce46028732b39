/* Writes the HTML report that --html asks for. */
#pragma once

#include "cli/output.h"
#include "render/result.h"

/* Writes the report, with the command that made `source`, or else the running one. `source` may be NULL. */
bool html_output_save(struct printer *printer, const struct output_settings *settings, const char *title,
                      const struct result_input *source, struct error *error);
/*
 * For a command that has just saved and printed its result: writes the report, if it was asked for. Returns
 * the exit code.
 */
int html_output_afterwards(const struct output_settings *settings, const char *folder, int exit_code);
