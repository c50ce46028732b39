/* framelab's private files, found relative to the running command: in the build tree, or under any prefix. */
#pragma once

#include "base/error.h"

/* The path has no space or colon, at which LD_PRELOAD would split it. NULL if the file is missing. */
char *installation_file(const char *name, struct error *error);
