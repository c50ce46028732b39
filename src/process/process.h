/* Starts, stops and ends a program and everything that it starts, under a keeper. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/process_tree.h"
#include "base/text.h"

struct process_spec {
	const char *executable; /* a path, from executable_find() */
	const struct strings *arguments;
	const struct strings *environment;
	bool inherits_input;  /* otherwise /dev/null */
	bool shares_terminal; /* so that it can ask for a password; Ctrl-C then reaches it too */
	int output_fd;        /* for both standard output and standard error */
	int extra_fd;         /* reaches the program as `extra_as`, if that is not 0 */
	int extra_as;
	int error_fd;            /* if not 0, standard error goes here instead */
	const char *directory;   /* NULL for framelab's own */
	const char *doomed_path; /* removed when the last process has gone; may be NULL */
	bool masks_output;       /* `output_fd` is a log, which must get no known secret */
	bool has_own_network;    /* with nothing but a loopback interface */
	bool reports_stops;      /* for `was_stopped`; not with process_stop() */
};

struct process_death {
	pid_t pid;
	int signal_number;
};

struct process {
	pid_t keeper; /* 0 before the start and after process_end() */
	int socket;   /* readable when process_update() has something to do */
	pid_t pid;
	int64_t started_ns;
	bool exited; /* the process that was started */
	bool was_stopped;
	int status;
	int64_t exited_ns;
	bool empty; /* and all the others; then the totals are known, unless the keeper was killed */
	int64_t empty_ns;
	bool keeper_stays;
	bool has_totals;
	struct rusage totals;
	struct process_death *orphan_deaths;
	size_t orphan_death_count;
	struct pids stopped;
};

/* Each arm takes about 20 descriptors. Programs keep the limit that framelab was given. */
void process_raise_descriptor_limit(void);
bool process_start(struct process *process, const struct process_spec *spec, struct error *error);
/* Takes in the keeper's reports, without waiting. */
void process_update(struct process *process);
/* Waits for the started process. Returns false at the deadline, or after more than `tolerated_interrupts`. */
bool process_wait(struct process *process, int64_t deadline_ns, int tolerated_interrupts);
void process_list(const struct process *process, struct pids *into);
/* These send SIGSTOP and SIGCONT to the whole tree, but for Wine's services. */
void process_stop(struct process *process);
void process_continue(struct process *process);
/* Sends SIGTERM and then SIGKILL to the whole tree, and returns when it is gone. */
void process_end(struct process *process);
/* Also ends the processes. This is safe to call on zeroed storage. */
void process_finish(struct process *process);

/* Runs a short command from PATH. Returns its output, or NULL unless it succeeded in time. */
char *process_capture(const char *const *words, int64_t timeout_ns);
