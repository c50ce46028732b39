/* Puts a file's name in place of each {} of a command line, so that it stays text whatever it holds. */
#pragma once

#include "base/error.h"

#define PLACEHOLDER "{}"

/* Refuses a line that would hand the name to a shell of its own as code, as in: sh -c 'play {}'. */
bool placeholder_check(const char *line, struct error *error);
/*
 * Returns a line for target_from_line(), or with `for_shell` one for sh. The {} may stand in quotes and
 * within a word. A NULL line gives NULL.
 */
char *placeholder_fill(const char *line, const char *path, bool for_shell);
