/* Compares the saved code of two shaders. For the files of experiment/ alone. */
#pragma once

#include "base/text.h"

/* Takes the paths of each one's files. Returns a unified diff, or NULL if there is none to show. */
char *shader_diff(const struct strings *before, const struct strings *after);
