#include "host/procfs.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

/* The kernel reserves this inode for the initial PID namespace. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU

/* These are the fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	FIRST_NUMBER = 4,
	MINOR_FAULTS = 10,
	MAJOR_FAULTS = 12,
	USER_TICKS = 14,
	CHILDREN_USER_TICKS = 16,
	THREADS = 20,
	START = 22,
	RSS_PAGES = 24,
};

bool procfs_read(const char *proc, pid_t pid, const char *name, char *buffer, size_t size)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/%d/%s", proc, pid, name);
	return file_read_start(path, buffer, size);
}

double procfs_tick_ns(void)
{
	return 1e9 / (double)sysconf(_SC_CLK_TCK);
}

bool procfs_parse_cpu_times(const char *text, struct cpu_times *times)
{
	if (!string_starts_with(text, "cpu "))
		return false;
	text += strlen("cpu");
	for (size_t i = 0; i < CPU_STATE_COUNT; i++) {
		char *rest = NULL;
		times->ns[i] = strtod(text, &rest) * procfs_tick_ns();
		text = rest;
	}
	return true;
}

bool procfs_read_schedstat(const char *proc, pid_t pid, struct schedstat *schedstat)
{
	char line[96];
	char *rest = NULL;
	if (!procfs_read(proc, pid, "schedstat", line, sizeof(line)))
		return false;
	schedstat->running_ns = strtoll(line, &rest, 10);
	schedstat->runnable_ns = strtoll(rest, NULL, 10);
	return true;
}

bool procfs_read_stat(const char *proc, pid_t pid, struct process_stat *stat)
{
	char line[1024];
	double field[RSS_PAGES + 1] = {0};
	if (!procfs_read(proc, pid, "stat", line, sizeof(line)))
		return false;
	/* The line is "pid (name) state numbers…", where the name may hold anything. */
	char *name = strchr(line, '(');
	char *cursor = name ? strrchr(name, ')') : NULL;
	if (!cursor || strlen(cursor) < strlen(") S "))
		return false;
	*cursor = '\0';
	cursor += strlen(") S");
	for (size_t i = FIRST_NUMBER; i <= RSS_PAGES; i++)
		field[i] = (double)strtoll(cursor, &cursor, 10);
	double tick_ns = procfs_tick_ns();
	*stat = (struct process_stat){
		.cpu_ns = (field[USER_TICKS] + field[USER_TICKS + 1]) * tick_ns,
		.children_cpu_ns = (field[CHILDREN_USER_TICKS] + field[CHILDREN_USER_TICKS + 1]) * tick_ns,
		.minor_faults = field[MINOR_FAULTS],
		.children_minor_faults = field[MINOR_FAULTS + 1],
		.major_faults = field[MAJOR_FAULTS],
		.children_major_faults = field[MAJOR_FAULTS + 1],
		.threads = field[THREADS],
		.rss_bytes = field[RSS_PAGES] * (double)sysconf(_SC_PAGESIZE),
		.start = field[START],
	};
	memcpy(stat->name, name + 1, strnlen(name + 1, sizeof(stat->name) - 1));
	return true;
}

static pid_t own_id_of(const char *folder, pid_t id)
{
	char status[8192];
	if (!procfs_read(folder, id, "status", status, sizeof(status)))
		return 0;
	char *line = strstr(status, "\nNSpid:\t");
	if (!line)
		return id;
	line[1 + strcspn(line + 1, "\n")] = '\0';
	return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
}

pid_t procfs_find_by_own_id(const char *folder, const struct pids *candidates, pid_t own_id)
{
	/* Of nested sandboxes, the innermost holds the program. */
	for (size_t i = candidates->count; i-- > 0;) {
		if (own_id_of(folder, candidates->items[i]) == own_id)
			return candidates->items[i];
	}
	return 0;
}

bool procfs_has_kernel_ids(void)
{
	struct stat status;
	if (stat("/proc/self/ns/pid", &status) != 0)
		return true;
	return status.st_ino == FIRST_PID_NAMESPACE;
}

void procfs_list_code(pid_t pid, struct strings *paths)
{
	AUTO_FREE char *path = string_format("/proc/%d/maps", pid);
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	FILE *maps = fopen(path, "re");
	if (!maps)
		return;
	while (getline(&line, &capacity, maps) > 0) {
		if (strstr(line, " r-x") && strchr(line, '/'))
			strings_add(paths, string_trim(strchr(line, '/')));
	}
	fclose(maps);
}
