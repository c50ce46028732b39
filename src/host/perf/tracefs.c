#include "host/perf/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/units.h"

#define PREFIX "framelab-"
/* For each CPU: about 100,000 markers. */
#define BUFFER_KIB "4096"

enum {
	/* So that a flood cannot keep framelab from its deadlines. */
	MAX_BYTES_A_READ = 64 << 20,
	YOUNG_INSTANCE_S = 10
};

/* A mount that is attached nowhere changes nothing on the host, and goes with its descriptor. */
static int mount_privately(void)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0)
		return -1;
	if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

/*
 * Returns the path of an entry at the top of tracefs, if `mode` is permitted; or by way of a mount of its
 * own.
 */
static char *find_entry(const char *name, int mode, int *mount_fd)
{
	static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
		AUTO_FREE char *path = path_join(places[i], name);
		if (access(path, mode) == 0)
			return string_copy(path);
	}
	*mount_fd = mount_privately();
	return *mount_fd < 0 ? NULL : string_format("/proc/%d/fd/%d/%s", getpid(), *mount_fd, name);
}

bool tracefs_find_event(const char *event, const char *field, int64_t *id, int64_t *offset)
{
	char format[4096];
	AUTO_CLOSE int mount_fd = -1;
	AUTO_FREE char *name = string_format("events/%s/format", event);
	AUTO_FREE char *path = find_entry(name, R_OK, &mount_fd);
	const char *line = NULL;
	if (path && file_read_start(path, format, sizeof(format)))
		line = strstr(format, field);
	const char *place = line ? strstr(line, "offset:") : NULL;
	*offset = place ? strtoll(place + strlen("offset:"), NULL, 10) : 0;
	if (*offset <= 0)
		return false;
	return lines_find_number(format, "ID:", id);
}

/*
 * Removes the instances of a framelab that was killed. The kernel refuses to remove one whose pipe is open,
 * and the time in its name protects one that is just being set up.
 */
static void remove_stale(const char *instances)
{
	DIR *folder = opendir(instances);
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		if (!string_starts_with(entry->d_name, PREFIX))
			continue;
		int64_t made_ns = strtoll(entry->d_name + strlen(PREFIX), NULL, 10);
		if (made_ns > 0 && monotonic_ns() - made_ns > YOUNG_INSTANCE_S * SECOND_NS)
			unlinkat(dirfd(folder), entry->d_name, AT_REMOVEDIR);
	}
	if (folder)
		closedir(folder);
}

static bool set(const struct tracefs *tracefs, const char *name, const char *value)
{
	AUTO_FREE char *path = path_join(tracefs->instance, name);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	return descriptor_write_all(fd, value, strlen(value));
}

static bool create_instance(const struct tracefs *tracefs)
{
	if (mkdir(tracefs->instance, 0700) != 0)
		return false;
	if (!set(tracefs, "trace_clock", "mono"))
		return false;
	if (!set(tracefs, "buffer_size_kb", BUFFER_KIB))
		return false;
	return set(tracefs, "tracing_on", "1");
}

bool tracefs_init(struct tracefs *tracefs, struct error *why)
{
	*tracefs = (struct tracefs){.mount_fd = -1, .pipe_fd = -1};
	AUTO_FREE char *instances = find_entry("instances", W_OK, &tracefs->mount_fd);
	if (instances) {
		remove_stale(instances);
		tracefs->instance =
			string_format("%s/" PREFIX "%lld-%d", instances, (long long)monotonic_ns(), getpid());
		AUTO_FREE char *pipe = path_join(tracefs->instance, "trace_pipe");
		if (create_instance(tracefs))
			tracefs->pipe_fd = open(pipe, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	}
	if (tracefs->pipe_fd >= 0)
		return true;
	error_set(why, ERROR_SYSTEM, "cannot make a tracefs instance: %s", strerror(errno));
	tracefs_finish(tracefs);
	return error_hint(why, "run as root, or give your group write access to /sys/kernel/tracing");
}

void tracefs_read(struct tracefs *tracefs, void (*take)(void *self, const char *line, size_t length),
                  void *self)
{
	struct text *unread = &tracefs->unread;
	char chunk[1 << 14];
	for (size_t total = 0; tracefs->instance && total < MAX_BYTES_A_READ;) {
		ssize_t got = read(tracefs->pipe_fd, chunk, sizeof(chunk));
		if (got <= 0)
			break;
		total += (size_t)got;
		text_add_part(unread, chunk, (size_t)got);
		char *line = unread->data;
		for (char *end; (end = memchr(line, '\n', (size_t)(unread->data + unread->length - line)));
		     line = end + 1) {
			*end = '\0';
			take(self, line, (size_t)(end - line));
		}
		unread->length -= (size_t)(line - unread->data);
		memmove(unread->data, line, unread->length);
	}
}

void tracefs_finish(struct tracefs *tracefs)
{
	if (!tracefs->instance)
		return;
	descriptor_close(&tracefs->pipe_fd);
	rmdir(tracefs->instance);
	descriptor_close(&tracefs->mount_fd);
	text_finish(&tracefs->unread);
	free(tracefs->instance);
	tracefs->instance = NULL;
}
