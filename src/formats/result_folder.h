/* The folder that a command's result goes to. */
#pragma once

#include "base/error.h"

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
/* Fine for zeroed storage. */
void result_folder_release(struct result_folder *folder);
