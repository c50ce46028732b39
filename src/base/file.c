#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	MAX_LINKS = 40 /* as in Linux */
};

void descriptor_close(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

bool descriptor_write_all(int fd, const void *bytes, size_t length)
{
	const char *rest = bytes;
	while (length > 0) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, rest, length));
		if (written < 0)
			return false;
		rest += written;
		length -= (size_t)written;
	}
	return true;
}

bool file_read_start(const char *path, char *buffer, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t length = 0;
	ssize_t got = -1;
	while (fd >= 0 && length + 1 < size) {
		got = read(fd, buffer + length, size - 1 - length);
		if (got <= 0)
			break;
		length += (size_t)got;
	}
	if (length > 0 && buffer[length - 1] == '\n')
		length--;
	buffer[length] = '\0';
	return got >= 0;
}

static bool read_number(const char *string, int64_t *value)
{
	char *end = NULL;
	int64_t number = strtoll(string, &end, 10);
	if (end == string)
		return false;
	*value = number;
	return true;
}

bool file_read_number(const char *path, int64_t *value)
{
	char buffer[64];
	if (!file_read_start(path, buffer, sizeof(buffer)))
		return false;
	return read_number(buffer, value);
}

bool lines_find_number(const char *lines, const char *key, int64_t *value)
{
	for (const char *found = lines; (found = strstr(found, key)); found++) {
		if (found == lines || found[-1] == '\n')
			return read_number(found + strlen(key), value);
	}
	return false;
}

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

bool files_are_equal(const char *path, const char *other)
{
	char chunks[2][BUFSIZ];
	AUTO_CLOSE int first = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int second = open(other, O_RDONLY | O_CLOEXEC);
	for (ssize_t got = 1; got > 0;) {
		got = read(first, chunks[0], BUFSIZ);
		if (got < 0)
			return false;
		if (read(second, chunks[1], BUFSIZ) != got)
			return false;
		if (memcmp(chunks[0], chunks[1], (size_t)got) != 0)
			return false;
	}
	return true;
}

void folder_glob(const char *folder, const char *pattern, struct strings *paths)
{
	struct text whole = {0};
	glob_t found;
	for (const char *at = folder; *at; at++)
		text_printf(&whole, "%s%c", *at == '/' ? "" : "\\", *at);
	text_printf(&whole, "/%s", pattern);
	if (glob(text_string(&whole), GLOB_BRACE, NULL, &found) == 0)
		strings_add_all(paths, &(struct strings){.items = found.gl_pathv, .count = found.gl_pathc});
	globfree(&found);
	text_finish(&whole);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

bool path_remove(const char *path, struct error *error)
{
	if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0 && errno != ENOENT)
		return error_set(error, ERROR_SYSTEM, "cannot remove %s: %s", path, strerror(errno));
	return true;
}

char *path_join(const char *folder, const char *name)
{
	return string_format("%s%s%s", folder, string_ends_with(folder, "/") ? "" : "/", name);
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? string_copy_part(path, MAX((size_t)(slash - path), 1)) : string_copy(".");
}

char *path_read_link(const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));
	return length < 0 ? NULL : string_copy_part(target, (size_t)length);
}

char *path_from(const char *folder, const char *path)
{
	return folder && *path != '/' ? path_join(folder, path) : string_copy(path);
}

char *path_follow_links(const char *path)
{
	char *followed = string_copy(path);
	for (int i = 0; i < MAX_LINKS; i++) {
		AUTO_FREE char *target = path_read_link(followed);
		if (!target)
			break;
		AUTO_FREE char *parent = path_parent(followed);
		free(followed);
		followed = path_from(parent, target);
	}
	return followed;
}

char *path_absolute(const char *path)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *whole = path_from(here, path);
	/* What is yet to be made may have ".." or a link on its way. */
	for (const char *rest = whole + strlen(whole); rest && rest > whole;
	     rest = memrchr(whole, '/', (size_t)(rest - whole))) {
		AUTO_FREE char *start = string_copy_part(whole, (size_t)(rest - whole));
		AUTO_FREE char *real = realpath(start, NULL);
		if (real)
			return *rest ? path_join(real, rest + 1) : string_copy(real);
	}
	return string_copy(whole);
}

const char *path_within(const char *folder, const char *path)
{
	size_t length = string_equal(folder, "/") ? 0 : strlen(folder);
	if (strncmp(folder, path, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length + (path[length] == '/');
}
