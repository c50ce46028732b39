/* What a program's file says about it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct executable_facts {
	bool is_static;
	bool is_32_bit;
	bool is_privileged; /* starting it would change the user, the group or the capabilities */
	char build_id[129]; /* hexadecimal, or empty */
};

/* Looks a command up as a shell would, on the PATH of `environment`. The result holds a slash. */
char *executable_find(const char *command, const struct strings *environment, struct error *error);
/* All false for a script, or a file that cannot be read. */
struct executable_facts executable_inspect(const char *path);
