#include "host/perf/container_files.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"

void container_files_hold(struct container_files *files, pid_t pid)
{
	if (files->is_tried)
		return;
	files->is_tried = true;
	AUTO_FREE char *namespace_path = string_format("/proc/%d/ns/mnt", pid);
	AUTO_FREE char *root_path = string_format("/proc/%d/root", pid);
	AUTO_FREE char *theirs = path_read_link(namespace_path);
	AUTO_FREE char *ours = path_read_link("/proc/self/ns/mnt");
	if (!theirs || string_equal(theirs, ours))
		return;
	/* The mounts below the root last only as long as their namespace. */
	files->namespace_fd = open(namespace_path, O_RDONLY | O_CLOEXEC);
	files->root_fd = open(root_path, O_PATH | O_CLOEXEC);
	files->root = string_format("/proc/self/fd/%d", files->root_fd);
}

char *container_files_find(const struct container_files *files, const char *path)
{
	if (!files->root || *path != '/')
		return string_copy(path);
	/* The launcher's own files may be outside. */
	AUTO_FREE char *inside = string_format("%s%s", files->root, path);
	return string_copy(file_exists(inside) ? inside : path);
}

void container_files_finish(struct container_files *files)
{
	if (files->root) {
		descriptor_close(&files->namespace_fd);
		descriptor_close(&files->root_fd);
	}
	free(files->root);
	*files = (struct container_files){0};
}
