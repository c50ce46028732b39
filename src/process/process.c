#include "process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/secrets.h"
#include "base/units.h"
#include "base/words.h"
#include "process/executable.h"
#include "process/installation.h"
#include "process/keeper/protocol.h"
#include "wire/wine.h"

/*
 * Only a process stuck in the kernel, as after a GPU hang, survives SIGKILL this long. The
 * keeper then waits on alone.
 */
#define END_TIMEOUT_NS (10 * SECOND_NS)

enum {
	SPARE_FD = 200, /* descriptors wait from here up, so that placing one cannot overwrite another */
	WAIT_SLICE_MS = 100,
	CAPTURE_BYTES = 1 << 16,
};

/* 0 while framelab's own is unchanged. */
static rlim_t given_descriptor_limit;

void process_raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	given_descriptor_limit = limit.rlim_cur;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void add_strings(struct text *request, const struct strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		text_add_part(request, strings->items[i], strlen(strings->items[i]) + 1);
}

/*
 * The request goes in a file. In the keeper's own arguments and environment, LD_PRELOAD would act on the
 * keeper.
 */
static int write_request(const struct process_spec *spec)
{
	const struct strings *secrets = spec->masks_output ? secrets_list() : &(struct strings){0};
	struct keeper_request head = {.argument_count = (uint32_t)spec->arguments->count,
	                              .variable_count = (uint32_t)spec->environment->count,
	                              .secret_count = (uint32_t)secrets->count,
	                              .shares_terminal = spec->shares_terminal,
	                              .masks_output = spec->masks_output,
	                              .reports_stops = spec->reports_stops,
	                              .has_own_network = spec->has_own_network,
	                              .descriptor_limit = given_descriptor_limit};
	struct text request = {0};
	text_add_part(&request, (const char *)&head, sizeof(head));
	text_add(&request, spec->doomed_path ? spec->doomed_path : "");
	text_add_char(&request, '\0');
	text_add_part(&request, spec->executable, strlen(spec->executable) + 1);
	add_strings(&request, spec->arguments);
	add_strings(&request, spec->environment);
	add_strings(&request, secrets);
	int fd = memfd_create("framelab-request", MFD_CLOEXEC);
	if (fd >= 0 && !descriptor_write_all(fd, request.data, request.length))
		descriptor_close(&fd);
	text_finish(&request);
	return fd;
}

/* Returns an errno. */
static int spawn_keeper(const char *path, const struct process_spec *spec, int socket, pid_t *keeper)
{
	AUTO_CLOSE int request = write_request(spec);
	AUTO_CLOSE int spare_request = fcntl(request, F_DUPFD_CLOEXEC, SPARE_FD);
	AUTO_CLOSE int spare_socket = fcntl(socket, F_DUPFD_CLOEXEC, SPARE_FD);
	AUTO_CLOSE int spare_extra = -1;
	if (spec->extra_as)
		spare_extra = fcntl(spec->extra_fd, F_DUPFD_CLOEXEC, SPARE_FD);
	if (spare_request < 0 || spare_socket < 0 || (spec->extra_as && spare_extra < 0))
		return errno;

	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, spec->output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, spec->error_fd ? spec->error_fd : spec->output_fd,
	                                 STDERR_FILENO);
	if (spec->directory)
		posix_spawn_file_actions_addchdir_np(&actions, spec->directory);
	if (!spec->inherits_input)
		posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, spare_socket, KEEPER_SOCKET_FD);
	posix_spawn_file_actions_adddup2(&actions, spare_request, KEEPER_REQUEST_FD);
	if (spec->extra_as)
		posix_spawn_file_actions_adddup2(&actions, spare_extra, spec->extra_as);

	posix_spawnattr_t attributes;
	sigset_t all;
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes,
	                         (spec->shares_terminal ? 0 : POSIX_SPAWN_SETSID) | POSIX_SPAWN_SETSIGDEF);
	char *const arguments[] = {(char *)path_name(path), NULL};
	char *const no_variables[] = {NULL};
	int failure = posix_spawn(keeper, path, &actions, &attributes, arguments, no_variables);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

bool process_start(struct process *process, const struct process_spec *spec, struct error *error)
{
	int ends[2];
	*process = (struct process){0};
	/* Its name leaves "framelab" out, so that killing framelab by name spares it. */
	AUTO_FREE char *keeper = installation_file("run-keeper", error);
	if (!keeper)
		return false;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_set(error, ERROR_SYSTEM, "cannot make a socket: %s", strerror(errno));
	int failure = spawn_keeper(keeper, spec, ends[1], &process->keeper);
	close(ends[1]);
	process->socket = ends[0];
	if (failure) {
		close(ends[0]);
		*process = (struct process){0};
		return error_set(error, ERROR_SYSTEM, "cannot start %s: %s", keeper, strerror(failure));
	}

	struct keeper_report report = {.event = KEEPER_FAILED, .status = ECHILD};
	TEMP_FAILURE_RETRY(recv(process->socket, &report, sizeof(report), 0));
	if (report.event == KEEPER_NO_NETWORK) {
		process_finish(process);
		error_set(error, ERROR_SYSTEM, "cannot give the program a network of its own: %s",
		          strerror(report.status));
		return error_hint(
			error,
			"that needs root or user namespaces, which this system or container may forbid");
	}
	if (report.event != KEEPER_STARTED) {
		process_finish(process);
		error_set(error, ERROR_INPUT, "cannot run %s: %s", spec->executable, strerror(report.status));
		if (report.status == ENOENT)
			error_hint(
				error,
				"the file exists, so its interpreter is missing: see its #! line or `ldd`");
		return false;
	}
	process->pid = report.pid;
	process->started_ns = report.time_ns;
	return true;
}

static void take_report(struct process *process, const struct keeper_report *report)
{
	if (report->event == KEEPER_EXITED) {
		process->exited = true;
		process->status = report->status;
		process->exited_ns = report->time_ns;
	} else if (report->event == KEEPER_STOPPED) {
		process->was_stopped = true;
	} else if (report->event == KEEPER_ORPHAN_KILLED) {
		*ARRAY_APPEND(process->orphan_deaths, process->orphan_death_count) =
			(struct process_death){.pid = report->pid, .signal_number = WTERMSIG(report->status)};
	} else if (report->event == KEEPER_EMPTY || report->event == KEEPER_STAYS) {
		process->keeper_stays = report->event == KEEPER_STAYS;
		process->empty = process->has_totals = true;
		process->empty_ns = report->time_ns;
		process->totals = report->totals;
	}
}

void process_update(struct process *process)
{
	while (!process->empty) {
		struct keeper_report report;
		ssize_t size = recv(process->socket, &report, sizeof(report), MSG_DONTWAIT);
		if (size < 0 && (errno == EAGAIN || errno == EINTR))
			return;
		if (size == sizeof(report)) {
			take_report(process, &report);
			continue;
		}
		/* The keeper was killed, and the kernel has killed the program with it. */
		if (!process->exited)
			take_report(process, &(struct keeper_report){.event = KEEPER_EXITED,
			                                             .status = SIGKILL,
			                                             .time_ns = monotonic_ns()});
		process->empty = true;
		process->empty_ns = monotonic_ns();
	}
}

static void await_report(struct process *process)
{
	poll(&(struct pollfd){process->socket, POLLIN, 0}, 1, WAIT_SLICE_MS);
	process_update(process);
}

bool process_wait(struct process *process, int64_t deadline_ns, int tolerated_interrupts)
{
	while (!process->exited && monotonic_ns() < deadline_ns && interrupt_count() <= tolerated_interrupts)
		await_report(process);
	return process->exited;
}

void process_list(const struct process *process, struct pids *into)
{
	if (process->keeper && !process->empty)
		process_tree_list("/proc", process->keeper, into);
}

void process_stop(struct process *process)
{
	/* A process may fork between being listed and being stopped. A lone one is parked, and will not. */
	for (bool found_more = true; found_more;) {
		struct pids all = {0};
		size_t known = process->stopped.count;
		process_list(process, &all);
		for (size_t i = 0; i < all.count; i++) {
			if (pids_contain(&process->stopped, all.items[i]))
				continue;
			if (all.count > 1 && wine_role_of(all.items[i]) == WINE_SERVICE)
				continue;
			if (kill(all.items[i], SIGSTOP) == 0)
				*ARRAY_APPEND(process->stopped.items, process->stopped.count) = all.items[i];
		}
		found_more = process->stopped.count > known && all.count > 1;
		pids_finish(&all);
	}
}

void process_continue(struct process *process)
{
	/* Children first, so that a shell with job control never finds one stopped. */
	while (process->stopped.count > 0)
		kill(process->stopped.items[--process->stopped.count], SIGCONT);
	pids_finish(&process->stopped);
}

/* Also collects the keepers that had stayed before. */
static void collect_keeper(const struct process *process)
{
	static struct pids staying;
	size_t kept = 0;
	if (process->empty && !process->keeper_stays)
		waitpid(process->keeper, NULL, 0);
	else
		*ARRAY_APPEND(staying.items, staying.count) = process->keeper;
	for (size_t i = 0; i < staying.count; i++) {
		if (waitpid(staying.items[i], NULL, WNOHANG) == 0)
			staying.items[kept++] = staying.items[i];
	}
	staying.count = kept;
}

void process_end(struct process *process)
{
	if (!process->keeper)
		return;
	int64_t deadline_ns = monotonic_ns() + END_TIMEOUT_NS;
	shutdown(process->socket, SHUT_WR);
	while (!process->empty && monotonic_ns() < deadline_ns)
		await_report(process);
	collect_keeper(process);
	descriptor_close(&process->socket);
	pids_finish(&process->stopped);
	process->keeper = 0;
}

void process_finish(struct process *process)
{
	process_end(process);
	free(process->orphan_deaths);
	*process = (struct process){0};
}

static bool run_to_success(struct process *process, const struct process_spec *spec, int64_t timeout_ns)
{
	struct error ignored;
	if (!process_start(process, spec, &ignored))
		return false;
	if (!process_wait(process, monotonic_ns() + timeout_ns, 0))
		return false;
	return process->status == 0;
}

char *process_capture(const char *const *words, int64_t timeout_ns)
{
	struct strings arguments = {0};
	struct strings environment = {0};
	struct process process = {0};
	struct error ignored;
	for (const char *const *word = words; *word; word++)
		strings_add(&arguments, *word);
	environment_inherit(&environment);
	environment_leave_repository(&environment);
	AUTO_FREE char *executable = executable_find(words[0], &environment, NULL, &ignored);
	AUTO_CLOSE int output = memfd_create("framelab-output", MFD_CLOEXEC);
	struct process_spec spec = {.executable = executable,
	                            .arguments = &arguments,
	                            .environment = &environment,
	                            .output_fd = output};
	bool succeeded = false;
	if (executable && output >= 0)
		succeeded = run_to_success(&process, &spec, timeout_ns);
	process_finish(&process);
	strings_finish(&arguments);
	strings_finish(&environment);
	if (!succeeded)
		return NULL;
	AUTO_FREE char *bytes = memory_zeroed(CAPTURE_BYTES + 1, 1);
	if (pread(output, bytes, CAPTURE_BYTES, 0) < 0)
		return NULL;
	return string_copy(bytes);
}
