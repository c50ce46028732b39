/* A workspace is where a manifest's scenarios are built and run: the user's tree, or a worktree. */
#pragma once

#include "suite/selection.h"

/* Strings may be NULL. */
struct build_request {
	const char *folder, *preset, *command;
	bool is_skipped;
};

/* The paths are absolute. */
struct workspace {
	const struct build_request *request;
	char *here; /* where a build command runs */
	char *manifest_folder, *project_folder, *build_folder;
	char *origin, *tree;     /* of a worktree: the user's tree and its copy; otherwise NULL */
	struct strings failures; /* for each choice: why it was not built, or "" */
	char *compiler;          /* may be NULL */
};

bool build_request_check(const struct build_request *request, struct error *error);
/* `build_folder` is NULL for the default, and `tree` outside a worktree. */
void workspace_init(struct workspace *workspace, const struct build_request *request, const char *here,
                    const char *manifest_folder, const char *build_folder, const char *tree);
bool workspace_needs_build(const struct workspace *workspace, const struct selection *selection);
/* What does not build is among the failures. This fails only where nothing can go on. */
bool workspace_build(struct workspace *workspace, const struct selection *selection, const char *log_path,
                     struct error *error);
char *workspace_command(const struct workspace *workspace, const struct scenario *scenario);
/* Gives a target that was made from that command its folder and its environment, and checks it. */
bool workspace_place(const struct workspace *workspace, const struct manifest *manifest,
                     const struct scenario *scenario, struct target *target, struct error *error);
void workspace_finish(struct workspace *workspace);
