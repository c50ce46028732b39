/* Names the program that a process runs. */
#pragma once

#include <stddef.h>

/* Under Wine it is the .exe. The path is empty if it is unknown. */
void executable_find_own(char *path, size_t size);
