#include "experiment/hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/words.h"
#include "base/writing.h"

static const char *const hook_names[] = {[HOOK_PREPARE] = "prepare", [HOOK_CLEANUP] = "cleanup"};

static bool start_shell(const struct hooks *hooks, const char *heading, const char *command,
                        struct process *process, struct error *error)
{
	AUTO_FREE char *path = path_join(hooks->folder, HOOKS_LOG);
	AUTO_CLOSE int log = file_create(path, O_WRONLY | O_APPEND, error);
	if (log < 0)
		return false;
	if (!descriptor_write_all(log, heading, strlen(heading)))
		return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
	struct strings arguments = {0};
	struct strings environment = {0};
	strings_add(&arguments, "sh");
	strings_add(&arguments, "-c");
	strings_add(&arguments, command);
	environment_inherit(&environment);
	AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
	struct process_spec spec = {"/bin/sh",        &arguments,
	                            &environment,     .shares_terminal = terminal >= 0,
	                            .output_fd = log, .masks_output = true};
	bool started = process_start(process, &spec, error);
	strings_finish(&arguments);
	strings_finish(&environment);
	return started;
}

static void forget_the_gone(struct hooks *hooks)
{
	size_t kept = 0;
	for (size_t i = 0; i < hooks->lingering_count; i++) {
		process_update(&hooks->lingering[i]);
		if (hooks->lingering[i].empty)
			process_finish(&hooks->lingering[i]);
		else
			hooks->lingering[kept++] = hooks->lingering[i];
	}
	hooks->lingering_count = kept;
}

static void report_failure(struct findings *findings, enum hook hook, const char *how)
{
	finding_hint(findings_add(findings,
	                          hook == HOOK_PREPARE ? FINDING_PREPARE_FAILED : FINDING_CLEANUP_FAILED,
	                          "The --%s command %s, so the host may not be as the arm needs it.",
	                          hook_names[hook], how),
	             "See " HOOKS_LOG " in the result folder.");
}

bool hooks_run(struct hooks *hooks, const char *arm_name, enum hook hook, const char *command,
               int64_t deadline_ns, struct findings *findings)
{
	struct process process = {0};
	struct error error;
	AUTO_FREE char *name = escape_terminal(arm_name);
	AUTO_FREE char *heading = string_format("--- %s %s\n", hook_names[hook], name);
	forget_the_gone(hooks);
	if (!start_shell(hooks, heading, command, &process, &error)) {
		AUTO_FREE char *how = string_format("could not start (%s)", error.message);
		report_failure(findings, hook, how);
		return false;
	}
	/* Cleaning up goes on after the first Ctrl-C. */
	if (!process_wait(&process, deadline_ns, hook == HOOK_CLEANUP)) {
		process_finish(&process);
		return false;
	}
	hooks->lingering = memory_resize(hooks->lingering, hooks->lingering_count + 1, sizeof(process));
	hooks->lingering[hooks->lingering_count++] = process;
	if (process.status != 0 && (hook == HOOK_CLEANUP || !interrupt_count())) {
		AUTO_FREE char *how =
			WIFSIGNALED(process.status)
				? string_format("was killed by signal %d", WTERMSIG(process.status))
				: string_format("exited with status %d", WEXITSTATUS(process.status));
		report_failure(findings, hook, how);
	}
	return process.status == 0;
}

void hooks_finish(struct hooks *hooks)
{
	for (size_t i = 0; i < hooks->lingering_count; i++)
		process_finish(&hooks->lingering[i]);
	free(hooks->lingering);
	*hooks = (struct hooks){hooks->folder};
}
