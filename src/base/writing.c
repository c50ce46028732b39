#include "base/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/journal.h"
#include "base/memory.h"

/* Creates the partial file beside the real one, under a name that nothing has. */
static int open_partial(struct replacement *replacement, mode_t mode)
{
	AUTO_FREE char *folder = path_parent(replacement->path);
	for (unsigned copy = 1;; copy++) {
		AUTO_FREE char *partial = string_format("%s/.framelab-%d-%u.part", folder, getpid(), copy);
		int fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (fd >= 0)
			replacement->partial = string_copy(partial);
		if (fd >= 0 || errno != EEXIST)
			return fd;
	}
}

int replacement_begin(struct replacement *replacement, const char *path, struct error *error)
{
	struct stat old;
	*replacement = (struct replacement){0};
	if (!journal_admit(path, error))
		return -1;
	bool exists = stat(path, &old) == 0;
	replacement->path = path_follow_links(path);
	int fd = -1;
	if (!exists)
		fd = open_partial(replacement, journal_mode(path, 0666));
	else if (S_ISREG(old.st_mode))
		fd = open_partial(replacement, 0600);
	else
		fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0) {
		error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
		replacement_end(replacement, false);
	} else if (exists && replacement->partial) {
		/* What the old group was allowed must not pass to another. */
		bool keeps_group = fchown(fd, old.st_uid, old.st_gid) == 0;
		if (!keeps_group)
			keeps_group = fchown(fd, -1, old.st_gid) == 0;
		fchmod(fd, old.st_mode & (keeps_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
	}
	return fd;
}

bool replacement_end(struct replacement *replacement, bool is_whole)
{
	bool is_replaced = is_whole;
	if (is_whole && replacement->partial)
		is_replaced = rename(replacement->partial, replacement->path) == 0;
	int reason = errno;
	if (!is_replaced && replacement->partial)
		unlink(replacement->partial);
	free(replacement->path);
	free(replacement->partial);
	*replacement = (struct replacement){0};
	errno = reason;
	return is_replaced;
}

bool file_replace(const char *path, const char *bytes, size_t length, struct error *error)
{
	struct replacement replacement;
	int fd = replacement_begin(&replacement, path, error);
	if (fd < 0)
		return false;
	bool is_written = descriptor_write_all(fd, bytes, length);
	if (close(fd) != 0)
		is_written = false;
	if (!replacement_end(&replacement, is_written))
		return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
	return true;
}

int file_create(const char *path, int flags, struct error *error)
{
	if (!journal_admit(path, error))
		return -1;
	int fd = open(path, flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW, journal_mode(path, 0666));
	if (fd < 0)
		error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
	return fd;
}

static bool make_folder(const char *path)
{
	if (mkdir(path, journal_mode(path, 0777)) != 0)
		return false;
	journal_note_folder(path);
	return true;
}

bool folder_make_with_parents(const char *path, struct error *error)
{
	struct stat status;
	AUTO_FREE char *prefix = string_copy(path);
	for (char *slash = prefix; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		make_folder(prefix);
		*slash = '/';
	}
	if (!make_folder(path) && errno != EEXIST)
		return error_set(error, ERROR_INPUT, "cannot make the folder %s: %s", path, strerror(errno));
	if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
		return error_set(error, ERROR_INPUT, "%s exists and is not a folder", path);
	return true;
}
