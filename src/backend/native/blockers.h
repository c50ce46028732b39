/* Finds out why framelab's library did not get into a program, or got no frames out. */
#pragma once

#include <sys/types.h>

#include "model/evidence.h"

/* The first cause that is found stays. */
void blockers_inspect_process(struct run_evidence *evidence, pid_t pid);
/* `executable` may be NULL. */
void blockers_inspect_executable(struct run_evidence *evidence, const char *executable);
/* Only the loader's complaint tells of a program that came and went behind a wrapper. */
void blockers_inspect_output(struct run_evidence *evidence, const char *output);
