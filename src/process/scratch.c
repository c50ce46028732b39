#include "process/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

/* A program may still write to the folder for the half second in which its keeper ends it. */
enum {
	REMOVAL_TRIES = 20,
	RETRY_MS = 100
};

/* A socket's path has 107 bytes. */
enum {
	LONGEST_SOCKET_PARENT = 80
};

/* The janitor takes another name and another session, so that what kills framelab spares it. */
__attribute__((noreturn)) static void serve_as_janitor(const char *path, int lifeline)
{
	sigset_t all;
	struct error ignored;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "scratch-janitor");
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1) < 0)
		continue;
	for (int i = 0; i < REMOVAL_TRIES; i++) {
		if (path_remove(path, &ignored))
			break;
		poll(NULL, 0, RETRY_MS);
	}
	_exit(0);
}

static bool start_janitor(struct scratch *scratch)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	AUTO_CLOSE int theirs = ends[0];
	scratch->lifeline = ends[1];
	scratch->janitor = fork();
	if (scratch->janitor == 0)
		serve_as_janitor(scratch->path, theirs);
	return scratch->janitor > 0;
}

static bool make_in(struct scratch *scratch, const char *parent, const char *prefix, struct error *error)
{
	AUTO_FREE char *path = string_format("%s/%sXXXXXX", parent, prefix);
	*scratch = (struct scratch){.lifeline = -1};
	if (!mkdtemp(path))
		return error_set(error, ERROR_SYSTEM, "cannot make a folder in %s: %s", parent,
		                 strerror(errno));
	scratch->path = path_absolute(path);
	if (start_janitor(scratch))
		return true;
	error_set(error, ERROR_SYSTEM, "cannot start a process: %s", strerror(errno));
	scratch_finish(scratch);
	return false;
}

bool scratch_init(struct scratch *scratch, const char *prefix, struct error *error)
{
	const char *asked = getenv("TMPDIR");
	return make_in(scratch, asked && *asked ? asked : "/tmp", prefix, error);
}

bool scratch_init_short(struct scratch *scratch, const char *prefix, struct error *error)
{
	const char *asked = getenv("TMPDIR");
	if (asked && strlen(asked) > LONGEST_SOCKET_PARENT)
		return make_in(scratch, "/tmp", prefix, error);
	return scratch_init(scratch, prefix, error);
}

void scratch_finish(struct scratch *scratch)
{
	struct error ignored;
	if (!scratch->path)
		return;
	path_remove(scratch->path, &ignored);
	if (scratch->janitor > 0) {
		kill(scratch->janitor, SIGKILL);
		waitpid(scratch->janitor, NULL, 0);
	}
	descriptor_close(&scratch->lifeline);
	free(scratch->path);
	*scratch = (struct scratch){0};
}
