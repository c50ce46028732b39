#include "experiment/arm_files.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "host/procfs.h"
#include "process/executable.h"

/* NULL for what is no plain file. A build id survives a rebuild that changes nothing. */
static char *stamp_of(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	struct executable_facts facts = executable_inspect(path);
	if (*facts.build_id)
		return string_format("%s %s", facts.build_id, path);
	return string_format("%jd@%jd.%09ld %s", (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
	                     status.st_mtim.tv_nsec, path);
}

void arm_files_add_loaded(pid_t pid, struct strings *paths)
{
	procfs_list_code(pid, paths);
	for (size_t i = paths->count; i-- > 0;) {
		if (string_starts_with(path_name(paths->items[i]), "libframelab-"))
			strings_remove(paths, i);
	}
}

static void add_file(const char *path, struct strings *files)
{
	AUTO_FREE char *stamp = stamp_of(path);
	AUTO_FREE char *shown = stamp ? redact_text(stamp) : NULL;
	if (stamp && string_equal(stamp, shown) && !strings_contain(files, stamp))
		strings_add(files, stamp);
}

static void add_named(const struct target *target, const struct strings *words, struct strings *files)
{
	for (size_t i = 0; i < words->count; i++) {
		AUTO_FREE char *whole =
			path_from(target->directory ? target->directory : ".", words->items[i]);
		AUTO_FREE char *copy = string_copy(words->items[i]);
		char *rest = copy;
		add_file(whole, files);
		while (rest) {
			AUTO_FREE char *part = path_from(target->directory ? target->directory : ".",
			                                 strsep(&rest, TARGET_SEPARATORS));
			add_file(part, files);
		}
	}
}

void arm_files_stamp(const struct target *target, const struct strings *paths, struct strings *files)
{
	struct strings environment = {0};
	struct error ignored;
	strings_finish(files);
	/* A commit's worktree is made anew, and the commit says what is in it. */
	if (target->tree)
		return;
	target_environment(target, NULL, &environment);
	AUTO_FREE char *program =
		executable_find(target->arguments.items[0], &environment, target->directory, &ignored);
	strings_finish(&environment);
	if (program)
		add_file(program, files);
	add_named(target, &target->arguments, files);
	add_named(target, &target->assignments, files);
	for (size_t i = 0; i < paths->count; i++)
		add_file(paths->items[i], files);
}

static const char *path_in(const char *file)
{
	const char *space = strchr(file, ' ');
	return space ? space + 1 : "";
}

void arm_files_drop_changed(struct strings *files)
{
	for (size_t i = files->count; i-- > 0;) {
		AUTO_FREE char *now = stamp_of(path_in(files->items[i]));
		if (!string_equal(now, files->items[i]))
			strings_remove(files, i);
	}
}

const char *arm_files_find_changed(const struct strings *files)
{
	for (size_t i = 0; i < files->count; i++) {
		AUTO_FREE char *now = stamp_of(path_in(files->items[i]));
		if (now && !string_equal(now, files->items[i]))
			return path_in(files->items[i]);
	}
	return NULL;
}
