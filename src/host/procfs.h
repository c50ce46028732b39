/* Reads what procfs says about one process, and about the cores. */
#pragma once

#include "base/process_tree.h"
#include "base/text.h"
#include "model/samples.h"

struct process_stat {
	char name[PROCESS_NAME_BYTES];
	double cpu_ns, children_cpu_ns; /* children count once they have been waited for */
	double minor_faults, children_minor_faults;
	double major_faults, children_major_faults;
	double threads, rss_bytes;
	double start; /* tells a process from an earlier one with its id */
};

/* These are the columns of /proc/stat. */
enum cpu_state {
	CPU_USER,
	CPU_NICE,
	CPU_SYSTEM,
	CPU_IDLE,
	CPU_IO_WAIT,
	CPU_IRQ,
	CPU_SOFT_IRQ,
	CPU_STEAL,
	CPU_STATE_COUNT
};

/* Of all cores together, in steps of procfs_tick_ns(). */
struct cpu_times {
	double ns[CPU_STATE_COUNT];
};

struct schedstat {
	int64_t running_ns, runnable_ns;
};

double procfs_tick_ns(void);
/* Takes the start of /proc/stat. */
bool procfs_parse_cpu_times(const char *text, struct cpu_times *times);
bool procfs_read_schedstat(const char *proc, pid_t pid, struct schedstat *schedstat);
bool procfs_read_stat(const char *proc, pid_t pid, struct process_stat *stat);
/* Reads the start of a file in the process's folder. */
bool procfs_read(const char *proc, pid_t pid, const char *name, char *buffer, size_t size);
/* Adds the paths of the files that a process has mapped as code. */
void procfs_list_code(pid_t pid, struct strings *paths);
/*
 * Finds which of the processes or threads in the folder calls itself `own_id`. That differs from the id which
 * framelab sees only in another PID namespace. Returns 0 if none does.
 */
pid_t procfs_find_by_own_id(const char *folder, const struct pids *candidates, pid_t own_id);
/* Whether the ids that framelab sees are those in the kernel's trace events, as outside a PID namespace. */
bool procfs_has_kernel_ids(void);
