/*
 * Checks whether a run in a worktree really ran that commit. It did not if it used code from the user's own
 * tree, a namesake of the worktree's program, or no file of the worktree at all.
 */
#pragma once

#include "backend/local/program.h"
#include "base/map.h"
#include "base/text.h"

struct tree_check {
	struct program *program;

	bool is_watching; /* every folder of the worktree, for files that are read */
	int inotify_fd;
	struct strings twins;  /* the user's own and the installed copies of the worktree's programs */
	struct map twin_index; /* by their watch */
	char *stray_file;      /* code that the run used from the user's tree; may be NULL */
	bool has_read_nothing;
};

/* Call this before the launch. Watching costs the program time, so only a discarded run is watched. */
void tree_check_begin(struct tree_check *check);
/* Call this while the processes are still there, and before framelab itself reads in the worktree. */
void tree_check_end(struct tree_check *check);
/* Adds `wrong_tree`. `executable` is the file that drew the frames, or else the one that was started. */
void tree_check_judge(struct tree_check *check, const char *executable);
/* This is safe to call on zeroed storage. */
void tree_check_finish(struct tree_check *check);
