/* The folder that a command's result goes to. */
#pragma once

#include "base/error.h"

#define DEFAULT_PARENT "framelab-out"

struct result_folder {
	char *path;
	int lock_fd;
};

/*
 * Makes `asked`, or if that is NULL framelab-out/<time>-<name>. An existing folder is taken only if it is
 * empty or framelab's own, and then only framelab's files are removed from it.
 */
bool result_folder_claim(struct result_folder *folder, const char *asked, const char *name,
                         struct error *error);
/* The same, but what is in it stays. */
bool result_folder_resume(struct result_folder *folder, const char *path, struct error *error);
/* Fine for zeroed storage. */
void result_folder_release(struct result_folder *folder);
