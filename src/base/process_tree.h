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
bool pids_contain(const struct pids *pids, pid_t pid);
void pids_signal(const struct pids *pids, int signal_number);
void pids_finish(struct pids *pids);
