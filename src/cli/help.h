/* Prints --help, wrapped to the terminal. */
#pragma once

#include <stdio.h>

#include "cli/commands.h"

#define HELP_PURPOSE                                                                                         \
	"framelab says whether a change made frames faster or slower, and whether to trust the number."
#define HELP_EXIT_CODES                                                                                      \
	"0 done, 1 a check failed, 2 bad usage or input, 3 invalid measurement, 130 interrupted."

/* Whether its name is that word and one more. */
bool command_is_in_family(const struct command *command, const char *family);
/* `family` may be NULL. */
void help_list_commands(const char *family, FILE *to);
void help_describe(const struct listed_command *listed, FILE *to);
/* Such as "framelab report [options] PATH". */
char *help_usage(const struct command *command);
/* Such as "-o, --output DIR". */
char *help_option_title(const struct option *option);
