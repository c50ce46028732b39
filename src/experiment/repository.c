#include "experiment/repository.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"
#include "process/job.h"

#define SCRATCH_NAME "framelab-worktrees-"

static struct strings git_words(const char *const *words)
{
	struct strings all = {0};
	strings_add(&all, "git");
	/* The user's hooks are for the user's checkouts. */
	strings_add(&all, "-c");
	strings_add(&all, "core.hooksPath=/dev/null");
	for (; *words; words++)
		strings_add(&all, *words);
	return all;
}

static char *ask(const char *folder, const char *const *words, bool is_cleaning_up, struct error *error)
{
	struct strings all = git_words(words);
	char *answer = job_capture(&(struct job){.words = (const char *const *)all.items,
	                                         .directory = folder,
	                                         .is_cleaning_up = is_cleaning_up},
	                           error);
	strings_finish(&all);
	return answer;
}

static bool tell(const char *folder, const char *const *words, const char *log_path, struct error *error)
{
	struct strings all = git_words(words);
	bool has_run = job_run(&(struct job){.words = (const char *const *)all.items, .directory = folder},
	                       log_path, error);
	strings_finish(&all);
	return has_run;
}

char *repository_ask(const struct repository *repository, const char *const *words, struct error *error)
{
	return ask(repository->root, words, false, error);
}

bool repository_open(struct repository *repository, const char *folder, struct error *error)
{
	*repository = (struct repository){
		.root = ask(folder, (const char *const[]){"rev-parse", "--show-toplevel", NULL}, false,
	                    error)};
	if (!repository->root && error->kind == ERROR_WORKLOAD)
		error->kind = ERROR_INPUT;
	if (!repository->root)
		return error_add_context(error, "%s", folder);
	return true;
}

bool repository_resolve(const struct repository *repository, const char *name, struct revision *revision,
                        struct error *error)
{
	AUTO_FREE char *asked = string_format("%s^{commit}", name);
	revision->commit = repository_ask(
		repository,
		(const char *const[]){"rev-parse", "--verify", "--quiet", "--end-of-options", asked, NULL},
		error);
	if (!revision->commit && error->kind == ERROR_WORKLOAD) {
		error_set(error, ERROR_INPUT, "\"%s\" is no commit of %s", name, repository->root);
		return error_hint(error, "a CI job's shallow clone may have to fetch it first");
	}
	if (!revision->commit)
		return false;
	revision->subject = repository_ask(repository,
	                                   (const char *const[]){"log", "-1", "--no-show-signature",
	                                                         "--format=%s", revision->commit, "--", NULL},
	                                   error);
	return revision->subject != NULL;
}

bool repository_resolve_range(const struct repository *repository, const char *range, struct revision ends[2],
                              struct error *error)
{
	const char *dots = strstr(range, "..");
	if (!dots)
		return error_set(error, ERROR_INPUT, "\"%s\" is not BASE..HEAD, such as main..HEAD", range);
	bool is_from_fork = dots[2] == '.';
	const char *head = dots + 2 + is_from_fork;
	AUTO_FREE char *base = string_copy_part(range, (size_t)(dots - range));
	if (!repository_resolve(repository, *base ? base : "HEAD", &ends[0], error))
		return false;
	if (!repository_resolve(repository, *head ? head : "HEAD", &ends[1], error))
		return false;
	if (!is_from_fork)
		return true;
	AUTO_FREE char *fork = repository_ask(
		repository, (const char *const[]){"merge-base", ends[0].commit, ends[1].commit, NULL}, error);
	revision_finish(&ends[0]);
	if (!fork)
		return error_set(error, ERROR_INPUT, "the ends of %s have no commit in common", range);
	return repository_resolve(repository, fork, &ends[0], error);
}

bool repository_hides_changes(const struct repository *repository, const char *commit)
{
	struct error ignored;
	AUTO_FREE char *head =
		repository_ask(repository, (const char *const[]){"rev-parse", "HEAD", NULL}, &ignored);
	AUTO_FREE char *changes = repository_ask(
		repository,
		(const char *const[]){"--no-optional-locks", "status", "--porcelain", "-uno", NULL},
		&ignored);
	return string_equal(head, commit) && changes && *changes;
}

/*
 * Those whose folder is gone, also of a framelab that was killed. `git worktree prune` would take the user's
 * too.
 */
static void forget_old_trees(const struct repository *repository)
{
	struct error ignored;
	AUTO_FREE char *list =
		ask(repository->root, (const char *const[]){"worktree", "list", "--porcelain", NULL}, true,
	            &ignored);
	for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
		const char *path = string_starts_with(line, "worktree ") ? line + strlen("worktree ") : "";
		if (strstr(path, "/" SCRATCH_NAME) && !file_exists(path))
			free(ask(
				repository->root,
				(const char *const[]){"worktree", "remove", "--force", "--force", path, NULL},
				true, &ignored));
	}
}

bool repository_check_out(struct repository *repository, const char *name, const char *commit,
                          const char *log_path, struct error *error)
{
	if (!repository->scratch.path && !scratch_init(&repository->scratch, SCRATCH_NAME, error))
		return false;
	AUTO_FREE char *tree = path_join(repository->scratch.path, name);
	AUTO_FREE char *modules = path_join(tree, ".gitmodules");
	bool is_there = strings_contain(&repository->trees, name);
	bool is_out = false;
	if (is_there) {
		is_out = tell(tree, (const char *const[]){"checkout", "--force", "--detach", commit, NULL},
		              log_path, error);
	} else {
		strings_add(&repository->trees, name);
		is_out = tell(repository->root,
		              (const char *const[]){"worktree", "add", "--detach", tree, commit, NULL},
		              log_path, error);
	}
	if (!is_out && error->kind == ERROR_WORKLOAD)
		error->kind = ERROR_SYSTEM;
	if (!is_out)
		return false;
	bool has_modules = file_exists(modules);
	const char *const update[] = {"submodule", "update", "--init", "--recursive", "--force", NULL};
	if (has_modules && !tell(tree, update, log_path, error))
		return false;
	if (!is_there || repository->keeps_builds)
		return true;
	/* What another commit's build has left, such as a CMake cache, would become part of this one. */
	if (!tell(tree, (const char *const[]){"clean", "-ffdxq", NULL}, log_path, error))
		return false;
	if (!has_modules)
		return true;
	return tell(tree,
	            (const char *const[]){"submodule", "foreach", "--recursive", "git clean -ffdxq", NULL},
	            log_path, error);
}

char *repository_place(const struct repository *repository, const char *name, const char *path)
{
	const char *relative = path_within(repository->root, path);
	return relative ? string_format("%s/%s%s%s", repository->scratch.path, name, *relative ? "/" : "",
	                                relative)
	                : NULL;
}

bool repository_build(struct repository *repository, const char *name, const char *commit,
                      const char *command, const char *log_path, struct target *target, struct error *error)
{
	AUTO_FREE char *here = path_absolute(".");
	if (!repository_check_out(repository, name, commit, log_path, error))
		return false;
	free(target->directory);
	target->directory = repository_place(repository, name,
	                                     path_within(repository->root, here) ? here : repository->root);
	if (!folder_make_with_parents(target->directory, error))
		return false;
	struct job job = {.words = (const char *const[]){"/bin/sh", "-c", command, NULL},
	                  .directory = target->directory};
	if (command && !job_run(&job, log_path, error))
		return false;
	AUTO_FREE char *tree = path_join(repository->scratch.path, name);
	target_relocate(target, repository->root, tree);
	if (target_check(target, error))
		return true;
	error->kind = ERROR_WORKLOAD;
	return error_hint(error, "the command runs in a worktree of that commit, which has only what is "
	                         "committed and what --build makes");
}

void repository_close(struct repository *repository)
{
	if (repository->scratch.path) {
		scratch_finish(&repository->scratch);
		forget_old_trees(repository);
	}
	free(repository->root);
	strings_finish(&repository->trees);
	*repository = (struct repository){0};
}

void revision_finish(struct revision *revision)
{
	free(revision->commit);
	free(revision->subject);
	*revision = (struct revision){0};
}
