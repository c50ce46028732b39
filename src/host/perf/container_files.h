/* Keeps a container's files within reach after it has ended, because its paths mean other files outside. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct container_files {
	bool is_tried;
	char *root; /* NULL where the process has framelab's own mounts */
	int namespace_fd, root_fd;
};

/* Call this while the process lives. Only the first call does anything. */
void container_files_hold(struct container_files *files, pid_t pid);
/* Returns a path to what the process knew by this one. It ends in the same name. */
char *container_files_find(const struct container_files *files, const char *path);
/* This is safe to call on zeroed storage. */
void container_files_finish(struct container_files *files);
