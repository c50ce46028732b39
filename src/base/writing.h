/* Makes and replaces files. In the result folder, these calls keep its journal and spare the user's files. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* A file that takes its name only when it is whole. */
struct replacement {
	char *path;    /* past any symbolic links */
	char *partial; /* NULL for a device or a pipe, which is written in place */
};

/* Returns a descriptor for the caller to close, or -1. The new file gets the permissions of the old. */
int replacement_begin(struct replacement *replacement, const char *path, struct error *error);
/* Gives the file its name if it `is_whole`, and otherwise removes it. On failure, errno says why. */
bool replacement_end(struct replacement *replacement, bool is_whole);
/* Readers see the old file or the whole new one, whenever framelab is killed. */
bool file_replace(const char *path, const char *bytes, size_t length, struct error *error);
/* Opens it with O_CREAT beside the flags. Returns the descriptor, or -1. */
int file_create(const char *path, int flags, struct error *error);
bool folder_make_with_parents(const char *path, struct error *error);
