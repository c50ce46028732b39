/* Lists and signals the processes below one process, from the kernel's own records. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct pids {
	pid_t *items;
	size_t count;
};

/* Appends every descendant of `root`, parents first. `proc` is where procfs is mounted. */
void process_tree_list(const char *proc, pid_t root, struct pids *descendants);
/* Lists the numbered entries of a folder: processes, threads or descriptors. */
void pids_list(const char *folder, struct pids *into);
bool pids_contain(const struct pids *pids, pid_t pid);
void pids_signal(const struct pids *pids, int signal_number);
void pids_finish(struct pids *pids);
