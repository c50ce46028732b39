/* Reads what procfs says about one process. */
#pragma once

#include "base/process_tree.h"
#include "model/samples.h"

struct process_stat {
	char name[PROCESS_NAME_BYTES];
	double cpu_ns, children_cpu_ns; /* children count once they have been waited for */
	double minor_faults, children_minor_faults;
	double major_faults, children_major_faults;
	double threads, rss_bytes;
	double start; /* tells a process from an earlier one with its id */
};

bool procfs_read_stat(const char *proc, pid_t pid, struct process_stat *stat);
/* Reads the start of a file in the process's folder. */
bool procfs_read(const char *proc, pid_t pid, const char *name, char *buffer, size_t size);
/* Lists the numbered entries of a folder: processes, threads or descriptors. */
void procfs_list(const char *folder, struct pids *into);
/* Whether the ids that framelab sees are those in the kernel's trace events, as outside a PID namespace. */
bool procfs_has_kernel_ids(void);
