#include "run/tree_check.h"

#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "run/run.h"

enum {
	EVENT_BYTES = 1 << 14
};

static FTS *open_walk(const char *tree)
{
	return fts_open((char *const[]){(char *)tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
}

void tree_check_begin(struct run *run)
{
	struct tree_check *check = &run->tree_check;
	const char *tree = run->spec.target->tree;
	if (!tree || !run->spec.options->is_discarded)
		return;
	FTS *walk = open_walk(tree);
	check->inotify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	check->is_watching = walk && check->inotify_fd >= 0;
	/* After each folder has been listed, so that the listing makes no event. */
	for (FTSENT *entry; check->is_watching && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_DP)
			check->is_watching = inotify_add_watch(check->inotify_fd, entry->fts_path,
			                                       IN_ACCESS | IN_CLOSE_NOWRITE) >= 0;
	}
	if (!check->is_watching)
		descriptor_close(&check->inotify_fd);
	if (walk)
		fts_close(walk);
}

/* An overflow of the queue counts as a read. */
static bool has_read_a_file(int fd)
{
	_Alignas(struct inotify_event) char bytes[EVENT_BYTES];
	for (ssize_t length; (length = read(fd, bytes, sizeof(bytes))) > 0;) {
		for (const char *at = bytes; at < bytes + length;) {
			const struct inotify_event *event = (const void *)at;
			if (!(event->mask & (IN_ISDIR | IN_IGNORED)))
				return true;
			at += sizeof(*event) + event->len;
		}
	}
	return false;
}

static void note_if_stray(struct run *run, const char *path)
{
	const struct target *target = run->spec.target;
	AUTO_FREE char *real = path_absolute(path);
	AUTO_FREE char *tree = path_absolute(target->tree);
	/* framelab may itself be built or installed there. */
	if (!run->tree_check.stray_file && path_within(target->origin, real) && !path_within(tree, real) &&
	    !string_starts_with(path_name(real), "libframelab-"))
		run->tree_check.stray_file = string_copy(real);
}

static void look_at_code_of(struct run *run, pid_t pid)
{
	AUTO_FREE char *path = string_format("/proc/%d/maps", pid);
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	FILE *maps = fopen(path, "re");
	if (!maps)
		return;
	while (getline(&line, &capacity, maps) > 0) {
		if (strstr(line, " r-x") && strchr(line, '/'))
			note_if_stray(run, string_trim(strchr(line, '/')));
	}
	fclose(maps);
}

void tree_check_end(struct run *run)
{
	struct tree_check *check = &run->tree_check;
	struct pids tree = {0};
	if (!run->spec.target->tree || !run->spec.options->is_discarded)
		return;
	process_list(&run->process, &tree);
	for (size_t i = 0; i < tree.count; i++)
		look_at_code_of(run, tree.items[i]);
	pids_finish(&tree);
	check->has_read_nothing = check->is_watching && !has_read_a_file(check->inotify_fd);
}

/* A compiled program of that name in the worktree, or NULL. */
static char *find_namesake(const char *tree, const char *name)
{
	char *found = NULL;
	FTS *walk = open_walk(tree);
	for (FTSENT *entry; walk && !found && (entry = fts_read(walk));) {
		char magic[sizeof("\177ELF")];
		if (entry->fts_info != FTS_SL && strcmp(entry->fts_name, name) == 0 &&
		    file_read_start(entry->fts_path, magic, sizeof(magic)) && strcmp(magic, "\177ELF") == 0) {
			AUTO_FREE char *real = path_absolute(entry->fts_path);
			found = string_copy(path_within(tree, real));
		}
	}
	if (walk)
		fts_close(walk);
	return found;
}

static char *describe_fault(struct run *run, const char *executable)
{
	const struct tree_check *check = &run->tree_check;
	AUTO_FREE char *tree = path_absolute(run->spec.target->tree);
	if (check->stray_file)
		return string_format("it ran %s, which is in your own tree", check->stray_file);
	if (run->spec.options->is_discarded && !path_within(tree, executable)) {
		AUTO_FREE char *namesake = find_namesake(tree, path_name(executable));
		if (namesake)
			return string_format("it ran %s, and not the commit's own %s", executable, namesake);
	}
	/* A run that failed may not have come so far. */
	if (check->has_read_nothing && findings_status(&run->result.findings) != SEVERITY_INVALID)
		return string_format("it ran %s, and read no file of the commit", executable);
	return NULL;
}

void tree_check_judge(struct run *run, const char *executable)
{
	if (!run->spec.target->tree || run->result.ending == ENDING_ABANDONED ||
	    run->result.ending == ENDING_INTERRUPTED)
		return;
	note_if_stray(run, run->executable);
	note_if_stray(run, executable);
	AUTO_FREE char *fault = describe_fault(run, executable);
	if (fault)
		finding_hint(findings_add(&run->result.findings, "wrong_tree", SEVERITY_INVALID,
		                          "The run is not of its commit: %s.", fault),
		             "The command runs in a worktree. Build the program there, and name it by a "
		             "relative path. "
		             "--allow wrong_tree accepts this.");
}

void tree_check_finish(struct tree_check *check)
{
	if (check->is_watching)
		descriptor_close(&check->inotify_fd);
	free(check->stray_file);
	*check = (struct tree_check){0};
}
