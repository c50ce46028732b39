#include "base/journal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/inputs.h"
#include "base/memory.h"
#include "base/names.h"

#define HEADING "framelab wrote these:\n"

enum {
	UNKNOWN_SIZE = -1
};

static struct {
	char *folder; /* as it was given; NULL without a journal */
	char *real_folder;
	int fd;
	bool forces, is_blank, has_begun;
	struct names entries; /* a folder comes before its files */
	struct map modes;     /* of the files that were removed, by the hash of their entry */
} journal;

static struct strings exempt_paths;

/*
 * Returns the path below the folder, or NULL if it lies elsewhere. Every path in the folder is made from the
 * folder's name as it was given.
 */
static const char *entry_of(const char *path)
{
	if (!journal.folder || !string_starts_with(path, journal.folder))
		return NULL;
	const char *rest = path + strlen(journal.folder);
	if (*rest != '/' && !string_ends_with(journal.folder, "/"))
		return NULL;
	rest += strspn(rest, "/");
	return *rest ? rest : NULL;
}

/* The list may come from anywhere, so an entry that leads out of the folder does not count. */
static bool is_intact(const char *entry, long long size)
{
	struct stat status;
	AUTO_FREE char *path = path_join(journal.folder, entry);
	AUTO_FREE char *real = realpath(path, NULL);
	if (!real || !string_equal(path_within(journal.real_folder, real), entry))
		return false;
	if (lstat(path, &status) != 0)
		return false;
	return S_ISDIR(status.st_mode) || size == UNKNOWN_SIZE || size == status.st_size;
}

static void read_entries(char *lines)
{
	struct names listed = {0};
	AUTO_FREE long long *sizes = NULL;
	size_t count = 0;
	for (char *line; (line = strsep(&lines, "\n")) && lines;) {
		const char *blank = strchr(line, ' ');
		if (!blank)
			continue;
		uint32_t number = names_add_string(&listed, blank + 1);
		if (number > count)
			*ARRAY_APPEND(sizes, count) = UNKNOWN_SIZE;
		if (number > 0 && !string_starts_with(line, "- "))
			sizes[number - 1] = strtoll(line, NULL, 10);
	}
	for (uint32_t number = 1; number <= count; number++) {
		if (is_intact(names_text(&listed, number), sizes[number - 1]))
			names_add_string(&journal.entries, names_text(&listed, number));
	}
	names_finish(&listed);
}

void journal_open(const char *folder, int fd, bool forces)
{
	size_t length = (size_t)MAX(lseek(fd, 0, SEEK_END), 0);
	AUTO_FREE char *text = memory_zeroed(length + 1, 1);
	journal.folder = string_copy(folder);
	journal.real_folder = path_absolute(folder);
	journal.fd = fd;
	journal.forces = forces;
	ssize_t got = pread(fd, text, length, 0);
	journal.is_blank = got < 0 || !string_starts_with(text, HEADING);
	if (!journal.is_blank)
		read_entries(text + strlen(HEADING));
}

bool journal_is_blank(void)
{
	return journal.is_blank;
}

void journal_adopt(const char *path)
{
	const char *entry = entry_of(path);
	if (entry && is_intact(entry, UNKNOWN_SIZE))
		names_add_string(&journal.entries, entry);
}

bool journal_has(const char *path)
{
	const char *entry = entry_of(path);
	return entry && names_find(&journal.entries, entry) != MAP_ABSENT;
}

/* This goes backwards, so that a folder is empty when its turn comes. One with a user's file in it stays. */
static void remove_entries(const char *below)
{
	for (uint32_t number = (uint32_t)journal.entries.stored; number > 0; number--) {
		const char *entry = names_text(&journal.entries, number);
		AUTO_FREE char *path = path_join(journal.folder, entry);
		struct stat status;
		if (below && !path_within(below, entry))
			continue;
		if (lstat(path, &status) == 0)
			*map_slot(&journal.modes, hash_bytes(entry, strlen(entry))) =
				status.st_mode & ACCESSPERMS;
		remove(path);
	}
}

static bool refuse_input(const char *path, struct error *error)
{
	error_set(error, ERROR_INPUT, "%s is an input, and the new result in %s would replace it", path,
	          journal.folder);
	return error_hint(error, "give -o another folder");
}

static bool append(const char *lines, struct error *error)
{
	if (!descriptor_write_all(journal.fd, lines, strlen(lines)))
		return error_set(error, ERROR_SYSTEM, "cannot write in %s: %s", journal.folder,
		                 strerror(errno));
	return true;
}

bool journal_begin(bool keeps_files, struct error *error)
{
	struct text lines = {0};
	for (uint32_t number = 1; !keeps_files && number < names_count(&journal.entries); number++) {
		AUTO_FREE char *path = path_join(journal.folder, names_text(&journal.entries, number));
		if (inputs_contain(path))
			return refuse_input(path, error);
	}
	if (!keeps_files) {
		remove_entries(NULL);
		names_finish(&journal.entries);
	}
	text_add(&lines, HEADING);
	for (uint32_t number = 1; number < names_count(&journal.entries); number++)
		text_printf(&lines, "- %s\n", names_text(&journal.entries, number));
	AUTO_FREE char *all = text_take(&lines);
	if (ftruncate(journal.fd, 0) != 0)
		return error_set(error, ERROR_SYSTEM, "cannot write in %s: %s", journal.folder,
		                 strerror(errno));
	journal.has_begun = true;
	return append(all, error);
}

void journal_close(void)
{
	struct text lines = {0};
	struct error ignored;
	for (uint32_t number = 1; journal.has_begun && number < names_count(&journal.entries); number++) {
		struct stat status;
		const char *entry = names_text(&journal.entries, number);
		AUTO_FREE char *path = path_join(journal.folder, entry);
		/* No file has the size -2, so one that takes the name of a vanished file is the user's. */
		long long size = lstat(path, &status) == 0 ? status.st_size : UNKNOWN_SIZE - 1;
		text_printf(&lines, "%lld %s\n", size, entry);
	}
	if (lines.length > 0)
		append(lines.data, &ignored);
	text_finish(&lines);
	names_finish(&journal.entries);
	map_finish(&journal.modes);
	free(journal.folder);
	free(journal.real_folder);
	memset(&journal, 0, sizeof(journal));
}

static bool add_entry(const char *entry, struct error *error)
{
	AUTO_FREE char *line = string_format("- %s\n", entry);
	if (strchr(entry, '\n'))
		return true;
	names_add_string(&journal.entries, entry);
	return append(line, error);
}

bool journal_may_replace(const char *path, struct error *error)
{
	if (inputs_contain(path))
		return refuse_input(path, error);
	if (journal.forces)
		return true;
	error_set(error, ERROR_INPUT, "%s is there already, and framelab did not write it", path);
	return error_hint(error, "move it, give -o another folder, or replace it with --force");
}

bool journal_admit(const char *path, struct error *error)
{
	struct stat status;
	const char *entry = entry_of(path);
	if (!entry || journal_has(path) || strings_contain(&exempt_paths, path))
		return true;
	if (lstat(path, &status) != 0)
		return add_entry(entry, error);
	if (!journal_may_replace(path, error))
		return false;
	if (unlink(path) != 0)
		return error_set(error, ERROR_INPUT, "cannot replace %s: %s", path, strerror(errno));
	return add_entry(entry, error);
}

mode_t journal_mode(const char *path, mode_t usual)
{
	const char *entry = entry_of(path);
	uint32_t mode = entry ? map_get(&journal.modes, hash_bytes(entry, strlen(entry))) : MAP_ABSENT;
	return mode == MAP_ABSENT ? usual : mode | (usual & S_IRWXU);
}

void journal_note_folder(const char *path)
{
	struct error ignored;
	if (entry_of(path) && !journal_has(path))
		add_entry(entry_of(path), &ignored);
}

void journal_exempt(const char *path)
{
	strings_add(&exempt_paths, path);
}

void journal_remove_below(const char *folder)
{
	if (entry_of(folder) && file_exists(folder))
		remove_entries(entry_of(folder));
}
