/*
 * A git repository, and worktrees of it in a temporary folder. The user's own tree and index are never
 * touched.
 */
#pragma once

#include "process/scratch.h"
#include "process/target.h"

struct revision {
	char *commit, *subject;
};

struct repository {
	char *root;
	struct scratch scratch; /* zeroed until a worktree is needed */
	struct strings trees;
	bool keeps_builds; /* in a worktree that moves to another commit */
};

/* The one that holds that absolute folder. It needs closing in any case. */
bool repository_open(struct repository *repository, const char *folder, struct error *error);
/* git's standard output, or NULL. `words` end with NULL. */
char *repository_ask(const struct repository *repository, const char *const *words, struct error *error);
bool repository_resolve(const struct repository *repository, const char *name, struct revision *revision,
                        struct error *error);
/* BASE..HEAD, or with three dots from where they parted. An empty side is HEAD. */
bool repository_resolve_range(const struct repository *repository, const char *range, struct revision ends[2],
                              struct error *error);
/* Whether the commit is the one checked out, in a tree with changes that it lacks. */
bool repository_hides_changes(const struct repository *repository, const char *commit);
/* Makes or moves the worktree of that name. Names of one length give builds of one layout. */
bool repository_check_out(struct repository *repository, const char *name, const char *commit,
                          const char *log_path, struct error *error);
/* Where an absolute path of the user's tree is in that worktree; NULL if it lies outside. */
char *repository_place(const struct repository *repository, const char *name, const char *path);
/*
 * Checks a commit out, runs the shell command there unless it is NULL, and turns the target to the worktree.
 * ERROR_WORKLOAD is the commit's own fault.
 */
bool repository_build(struct repository *repository, const char *name, const char *commit,
                      const char *command, const char *log_path, struct target *target, struct error *error);
void repository_close(struct repository *repository);
void revision_finish(struct revision *revision);
