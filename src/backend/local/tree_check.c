#include "backend/local/tree_check.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/names.h"
#include "host/procfs.h"
#include "process/executable.h"

enum {
	EVENT_BYTES = 1 << 14
};

static FTS *open_walk(const char *tree)
{
	return fts_open((char *const[]){(char *)tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
}

static bool is_compiled(const char *path)
{
	char magic[sizeof("\177ELF")];
	if (!file_read_start(path, magic, sizeof(magic)))
		return false;
	return strcmp(magic, "\177ELF") == 0;
}

static void watch_twin(struct tree_check *check, const char *path, const char *tree)
{
	AUTO_FREE char *real = realpath(path, NULL);
	if (!real || path_within(tree, real))
		return;
	int watch = inotify_add_watch(check->inotify_fd, real, IN_OPEN);
	if (watch < 0)
		return;
	*map_slot(&check->twin_index, (uint64_t)watch) = (uint32_t)check->twins.count;
	strings_add(&check->twins, real);
}

/* A launcher may start a program's twin, which is gone before anything could look at its process. */
static void watch_twins(struct tree_check *check, const char *tree, const char *path)
{
	struct error ignored;
	if (access(path, X_OK) != 0)
		return;
	AUTO_FREE char *own = path_join(check->program->spec->target->origin, path_within(tree, path));
	AUTO_FREE char *installed =
		executable_find(path_name(path), &check->program->environment, NULL, &ignored);
	watch_twin(check, own, tree);
	if (installed && is_compiled(path))
		watch_twin(check, installed, tree);
}

void tree_check_begin(struct tree_check *check)
{
	if (!check->program->spec->target->tree || !check->program->options->is_discarded)
		return;
	AUTO_FREE char *tree = path_absolute(check->program->spec->target->tree);
	FTS *walk = open_walk(tree);
	check->inotify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	check->is_watching = walk && check->inotify_fd >= 0;
	/* A folder is watched only after it has been listed, so that the listing makes no event. */
	while (check->is_watching) {
		FTSENT *entry = fts_read(walk);
		if (!entry)
			break;
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_NSOK)
			watch_twins(check, tree, entry->fts_path);
		if (entry->fts_info == FTS_DP)
			check->is_watching = inotify_add_watch(check->inotify_fd, entry->fts_path,
			                                       IN_ACCESS | IN_CLOSE_NOWRITE) >= 0;
	}
	if (!check->is_watching)
		descriptor_close(&check->inotify_fd);
	if (walk)
		fts_close(walk);
}

/* An overflow of the queue counts as a read, and leaves open which files were read. */
static void read_events(struct tree_check *check)
{
	_Alignas(struct inotify_event) char bytes[EVENT_BYTES];
	struct names read_names = {0};
	struct strings opened_twins = {0};
	bool is_whole = true;
	for (ssize_t length; (length = read(check->inotify_fd, bytes, sizeof(bytes))) > 0;) {
		for (const char *at = bytes; at < bytes + length;) {
			const struct inotify_event *event = (const void *)at;
			uint32_t twin = map_get(&check->twin_index, (uint64_t)event->wd);
			is_whole = is_whole && !(event->mask & IN_Q_OVERFLOW);
			if (twin != MAP_ABSENT && event->mask & IN_OPEN)
				strings_add(&opened_twins, check->twins.items[twin]);
			else if (event->len > 0 && !(event->mask & IN_ISDIR))
				names_add_string(&read_names, event->name);
			at += sizeof(*event) + event->len;
		}
	}
	check->has_read_nothing = is_whole && read_names.stored == 0;
	for (size_t i = 0; is_whole && i < opened_twins.count; i++) {
		if (names_find(&read_names, path_name(opened_twins.items[i])) == MAP_ABSENT)
			string_replace(&check->stray_file, opened_twins.items[i]);
	}
	names_finish(&read_names);
	strings_finish(&opened_twins);
}

/* Whether a package manager has put this interpreter or tool into the user's tree. */
static bool is_dependency(const char *path)
{
	AUTO_FREE char *folder = path_parent(path);
	AUTO_FREE char *mark = path_join(folder, "../pyvenv.cfg");
	return file_exists(mark) || strstr(path, "/node_modules/") || strstr(path, "/site-packages/");
}

/* A library that the worktree lacks is a dependency. A program that it lacks is a stale build. */
static void note_if_stray(struct tree_check *check, const char *path, bool is_library)
{
	const struct target *target = check->program->spec->target;
	AUTO_FREE char *real = path_absolute(path);
	AUTO_FREE char *tree = path_absolute(target->tree);
	const char *inside = path_within(target->origin, real);
	if (check->stray_file || !inside)
		return;
	if (path_within(tree, real) || is_dependency(real))
		return;
	AUTO_FREE char *counterpart = path_join(tree, inside);
	/* framelab may itself be built there. */
	if (!is_library || (file_exists(counterpart) && !string_starts_with(path_name(real), "libframelab-")))
		check->stray_file = string_copy(real);
}

static void look_at_code_of(struct tree_check *check, pid_t pid)
{
	struct strings paths = {0};
	procfs_list_code(pid, &paths);
	for (size_t i = 0; i < paths.count; i++)
		note_if_stray(check, paths.items[i], strstr(paths.items[i], ".so"));
	strings_finish(&paths);
}

void tree_check_end(struct tree_check *check)
{
	struct pids tree = {0};
	if (!check->program->spec->target->tree || !check->program->options->is_discarded)
		return;
	process_list(&check->program->process, &tree);
	for (size_t i = 0; i < tree.count; i++)
		look_at_code_of(check, tree.items[i]);
	pids_finish(&tree);
	if (check->is_watching)
		read_events(check);
}

/* Returns a compiled program of that name in the worktree, or NULL. */
static char *find_namesake(const char *tree, const char *name)
{
	char *found = NULL;
	FTS *walk = open_walk(tree);
	while (walk && !found) {
		FTSENT *entry = fts_read(walk);
		if (!entry)
			break;
		if (entry->fts_info != FTS_SL && strcmp(entry->fts_name, name) == 0 &&
		    is_compiled(entry->fts_path)) {
			AUTO_FREE char *real = path_absolute(entry->fts_path);
			found = string_copy(path_within(tree, real));
		}
	}
	if (walk)
		fts_close(walk);
	return found;
}

static char *describe_fault(struct tree_check *check, const char *executable)
{
	AUTO_FREE char *tree = path_absolute(check->program->spec->target->tree);
	if (check->stray_file)
		return string_format("it ran %s, which is not in the commit's worktree", check->stray_file);
	if (check->program->options->is_discarded && !path_within(tree, executable)) {
		AUTO_FREE char *namesake = find_namesake(tree, path_name(executable));
		if (namesake)
			return string_format("it ran %s, and not the commit's own %s", executable, namesake);
	}
	return NULL;
}

static void report(struct findings *findings, const char *fault)
{
	finding_hint(findings_add(findings, FINDING_WRONG_TREE, "The run is not of its commit: %s.", fault),
	             "The command runs in a worktree. Build the program there, and name it by a relative "
	             "path. --allow wrong_tree accepts this.");
}

void tree_check_judge(struct tree_check *check, const char *executable)
{
	if (!check->program->spec->target->tree || check->program->recording->ending == ENDING_ABANDONED ||
	    check->program->recording->ending == ENDING_INTERRUPTED)
		return;
	note_if_stray(check, check->program->executable, false);
	note_if_stray(check, executable, false);
	AUTO_FREE char *fault = describe_fault(check, executable);
	if (fault) {
		report(&check->program->recording->findings, fault);
	} else if (check->has_read_nothing) {
		/* A run that failed may not have come so far. */
		fault = string_format("it ran %s, and read no file of the commit", executable);
		report(&check->program->recording->late_findings, fault);
	}
}

void tree_check_finish(struct tree_check *check)
{
	if (check->is_watching)
		descriptor_close(&check->inotify_fd);
	strings_finish(&check->twins);
	map_finish(&check->twin_index);
	free(check->stray_file);
	*check = (struct tree_check){0};
}
