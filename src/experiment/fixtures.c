#include "experiment/fixtures.h"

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

static const char *const fixture_names[] = {[FIXTURE_PREPARE] = "prepare", [FIXTURE_CLEANUP] = "cleanup"};

static bool start_shell(const struct fixtures *fixtures, const char *heading, const char *command,
                        struct process *process, struct error *error)
{
	AUTO_FREE char *path = path_join(fixtures->folder, FIXTURES_LOG);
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
	struct process_spec spec = {.executable = "/bin/sh",
	                            .arguments = &arguments,
	                            .environment = &environment,
	                            .shares_terminal = terminal >= 0,
	                            .output_fd = log,
	                            .masks_output = true};
	bool started = process_start(process, &spec, error);
	strings_finish(&arguments);
	strings_finish(&environment);
	return started;
}

static void forget_the_gone(struct fixtures *fixtures)
{
	size_t kept = 0;
	for (size_t i = 0; i < fixtures->lingering_count; i++) {
		process_update(&fixtures->lingering[i]);
		if (fixtures->lingering[i].empty)
			process_finish(&fixtures->lingering[i]);
		else
			fixtures->lingering[kept++] = fixtures->lingering[i];
	}
	fixtures->lingering_count = kept;
}

static void report_failure(struct findings *findings, enum fixture fixture, const char *how)
{
	finding_hint(
		findings_add(findings,
	                     fixture == FIXTURE_PREPARE ? FINDING_PREPARE_FAILED : FINDING_CLEANUP_FAILED,
	                     "The --%s command %s, so the host may not be as the arm needs it.",
	                     fixture_names[fixture], how),
		"See " FIXTURES_LOG " in the result folder.");
}

bool fixtures_run(struct fixtures *fixtures, const char *arm_name, enum fixture fixture, const char *command,
                  int64_t deadline_ns, struct findings *findings)
{
	struct process process = {0};
	struct error error;
	AUTO_FREE char *name = escape_terminal(arm_name);
	AUTO_FREE char *heading = string_format("--- %s %s\n", fixture_names[fixture], name);
	forget_the_gone(fixtures);
	if (!start_shell(fixtures, heading, command, &process, &error)) {
		AUTO_FREE char *how = string_format("could not start (%s)", error.message);
		report_failure(findings, fixture, how);
		return false;
	}
	/* Cleaning up goes on after the first Ctrl-C. */
	if (!process_wait(&process, deadline_ns, fixture == FIXTURE_CLEANUP)) {
		process_finish(&process);
		return false;
	}
	fixtures->lingering =
		memory_resize(fixtures->lingering, fixtures->lingering_count + 1, sizeof(process));
	fixtures->lingering[fixtures->lingering_count++] = process;
	if (process.status != 0 && (fixture == FIXTURE_CLEANUP || !interrupt_count())) {
		AUTO_FREE char *how =
			WIFSIGNALED(process.status)
				? string_format("was killed by signal %d", WTERMSIG(process.status))
				: string_format("exited with status %d", WEXITSTATUS(process.status));
		report_failure(findings, fixture, how);
	}
	return process.status == 0;
}

void fixtures_finish(struct fixtures *fixtures)
{
	for (size_t i = 0; i < fixtures->lingering_count; i++)
		process_finish(&fixtures->lingering[i]);
	free(fixtures->lingering);
	*fixtures = (struct fixtures){.folder = fixtures->folder};
}
