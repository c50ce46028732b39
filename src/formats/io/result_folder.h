/* Claims and locks the folder that a command's result goes to. */
#pragma once

#include "base/error.h"
#include "model/result_kinds.h"

#define DEFAULT_PARENT "framelab-out"

struct folder_request {
	enum result_kind kind;
	const char *path; /* NULL for framelab-out/<time>-<name> */
	const char *name;
	bool forces;      /* files that framelab did not write may be replaced */
	bool keeps_files; /* of the earlier result */
};

struct result_folder {
	char *path;
	int lock_fd;
};

/*
 * Makes the folder, or takes one that is empty or framelab's own, and opens its journal. It removes what
 * framelab wrote there before. It fails, and changes nothing, if an input or a file of the user's is in the
 * way.
 */
bool result_folder_claim(struct result_folder *folder, const struct folder_request *request,
                         struct error *error);
/* It is safe to call this on zeroed storage. */
void result_folder_release(struct result_folder *folder);
