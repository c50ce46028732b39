/* Carries a command's output to its log, without the known secrets. */
#pragma once

#include <stdbool.h>

/* The log is standard output. From here on, standard output and error are a pipe that leads there. */
bool relay_begin(void);
/* Returns what to poll; -1 without a relay. */
int relay_descriptor(void);
/* Moves what has come, without waiting. */
void relay_pump(void);
void relay_end(void);
