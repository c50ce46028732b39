/* Finds the debugging tools that are loaded into the program. */
#pragma once

#include <stddef.h>

/* Copies the file name of a loaded validation layer, tracer or sanitizer, if there is one. */
void tools_find(char *name, size_t size);
