/* --resume DIR: rebuilds the command line of a stored result, with what the user may change in it. */
#pragma once

#include "formats/json/json.h"
#include "options/options.h"

struct resuming {
	struct strings arguments; /* to parse in place of those that were given */
	json_t *document;         /* the stored result; NULL without --resume */
};

/* For the help. Its value never reaches the settings. */
extern const struct option resume_options[];

/*
 * Without --resume, the arguments are those given. With it they name the stored folder as the output, and
 * become the invocation. `resuming` needs finishing in any case.
 */
bool resuming_begin(struct resuming *resuming, const struct command *command, char **given,
                    struct error *error);
void resuming_finish(struct resuming *resuming);

static inline char **resuming_arguments(const struct resuming *resuming)
{
	static char *none[1];
	return resuming->arguments.count > 0 ? resuming->arguments.items : none;
}
