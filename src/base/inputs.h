/* Lists the files that this command reads or measures. Nothing that it writes may replace one. */
#pragma once

#include <stdbool.h>

/* Anything but an existing regular file is ignored. "-" is standard input. */
void inputs_note(const char *path);
void inputs_forget(const char *path);
/* A path that reaches an input through symbolic links counts too. */
bool inputs_contain(const char *path);
