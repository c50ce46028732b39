/*
 * The files that make an arm what it is: the code that it loads, and the scripts and workloads on its command
 * line. A driver can be rebuilt under an unchanged program, and later pairs must not then join the earlier
 * ones. Each item of a list is a stamp, a space and a path.
 */
#pragma once

#include <sys/types.h>

#include "process/target.h"

/* Adds the paths of the code that a living process has loaded. */
void arm_files_add_loaded(pid_t pid, struct strings *paths);
/* Stamps those paths, and the files that the target names. */
void arm_files_stamp(const struct target *target, const struct strings *paths, struct strings *files);
/* After a pair. What the runs or their fixtures write is no part of the arm. */
void arm_files_drop_changed(struct strings *files);
/* The path of one that is no longer as it was, or NULL. One that is gone does not count, as a cleanup does
 * that. */
const char *arm_files_find_changed(const struct strings *files);
