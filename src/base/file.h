/* Reads small files, and works with descriptors and paths. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

/* Closes a descriptor when its variable leaves scope. */
#define AUTO_CLOSE __attribute__((cleanup(descriptor_close)))

/* Closes *fd unless it is negative, and sets it to -1. */
void descriptor_close(int *fd);
bool descriptor_write_all(int fd, const void *bytes, size_t length);

/* Reads the start of a file, such as one in /proc, as a string without its last newline. */
bool file_read_start(const char *path, char *buffer, size_t size);
/* The number that a file starts with. */
bool file_read_number(const char *path, int64_t *value);
/* The number after `key` at the start of a line, as in /proc/meminfo. */
bool lines_find_number(const char *lines, const char *key, int64_t *value);
bool file_exists(const char *path);

/* Returns false if either file cannot be read. */
bool files_are_equal(const char *path, const char *other);
/*
 * Appends the paths below the folder that match a glob, which may have braces. The folder's name is no glob.
 */
void folder_glob(const char *folder, const char *pattern, struct strings *paths);
/* Removes a file, or a folder with its content. Follows no symbolic link. A missing path is fine. */
bool path_remove(const char *path, struct error *error);

char *path_join(const char *folder, const char *name);
/* `path` as seen from `folder`, which may be NULL. */
char *path_from(const char *folder, const char *path);
/* Where a symbolic link leads in the end, which need not exist; or else a copy. */
char *path_follow_links(const char *path);
/* The path need not exist. */
char *path_absolute(const char *path);
/* What follows `folder` in `path`, without a leading slash; NULL if it does not lie there. */
const char *path_within(const char *folder, const char *path);
const char *path_name(const char *path);
char *path_parent(const char *path);
/* The target of a symbolic link, or NULL. */
char *path_read_link(const char *path);
