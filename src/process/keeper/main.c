#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process_tree.h"
#include "base/secrets.h"
#include "base/units.h"
#include "process/keeper/network.h"
#include "process/keeper/protocol.h"
#include "process/keeper/relay.h"
#include "process/keeper/services.h"

/* Enough to restore a video mode or write a profile, and short enough to spend on every run. */
#define TERMINATE_GRACE_NS (500 * MILLISECOND_NS)
enum {
	RECHECK_MS = 20,
	SERVICES_RECHECK_MS = 250
};

struct request {
	const char *doomed_path;
	const char *executable;
	char **arguments;
	char **variables;
	const struct keeper_request *head;
};

static bool has_program_exited, is_run_over;

static char *next_string(char **cursor)
{
	char *string = *cursor;
	*cursor += strlen(string) + 1;
	return string;
}

static char **next_strings(char **cursor, size_t count)
{
	char **strings = memory_zeroed(count + 1, sizeof(*strings));
	for (size_t i = 0; i < count; i++)
		strings[i] = next_string(cursor);
	return strings;
}

static bool read_request(struct request *request)
{
	struct stat status;
	if (fstat(KEEPER_REQUEST_FD, &status) != 0)
		return false;
	if ((size_t)status.st_size <= sizeof(struct keeper_request))
		return false;
	struct keeper_request *head =
		mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, KEEPER_REQUEST_FD, 0);
	if (head == MAP_FAILED)
		return false;
	close(KEEPER_REQUEST_FD);
	char *cursor = (char *)(head + 1);
	request->head = head;
	request->doomed_path = next_string(&cursor);
	request->executable = next_string(&cursor);
	request->arguments = next_strings(&cursor, head->argument_count);
	request->variables = next_strings(&cursor, head->variable_count);
	for (size_t i = 0; i < head->secret_count; i++) {
		const char *secret = next_string(&cursor);
		secrets_add(secret, strlen(secret));
	}
	return true;
}

static void report(enum keeper_event event, pid_t pid, int status, int64_t time_ns)
{
	struct keeper_report message = {.event = event, .pid = pid, .status = status, .time_ns = time_ns};
	getrusage(RUSAGE_CHILDREN, &message.totals);
	/* A thousand dying orphans must not fill the socket and stall the keeper. */
	send(KEEPER_SOCKET_FD, &message, sizeof(message),
	     MSG_NOSIGNAL | (event == KEEPER_ORPHAN_KILLED ? MSG_DONTWAIT : 0));
}

__attribute__((noreturn)) static void become_program(const struct request *request, pid_t keeper,
                                                     int failure_fd)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* If the keeper is killed, the kernel sends SIGHUP and SIGCONT to a parked group. */
	if (!request->head->shares_terminal)
		setpgid(0, 0);
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	if (request->head->descriptor_limit)
		limit.rlim_cur = request->head->descriptor_limit;
	setrlimit(RLIMIT_NOFILE, &limit);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == keeper)
		execvpe(request->executable, request->arguments, request->variables);
	int reason = errno;
	descriptor_write_all(failure_fd, &reason, sizeof(reason));
	_exit(127);
}

static pid_t start(const struct request *request)
{
	int failure[2];
	int reason = 0;
	pid_t keeper = getpid();
	int64_t start_ns = monotonic_ns();
	pid_t pid = -1;
	if (pipe2(failure, O_CLOEXEC) == 0)
		pid = fork();
	if (pid == 0)
		become_program(request, keeper, failure[1]);
	if (pid < 0) {
		report(KEEPER_FAILED, 0, errno, start_ns);
		return pid;
	}
	if (request->head->shares_terminal)
		setpgid(0, 0);
	close(failure[1]);
	bool failed = read(failure[0], &reason, sizeof(reason)) > 0;
	close(failure[0]);
	report(failed ? KEEPER_FAILED : KEEPER_STARTED, pid, reason, start_ns);
	return pid;
}

/* Returns whether any process is left. */
static bool reap(pid_t program, int options)
{
	int status = 0;
	pid_t pid = 0;
	while ((pid = waitpid(-1, &status, WNOHANG | __WALL | options)) > 0) {
		/* framelab reads the log as soon as it hears of the exit. */
		relay_pump();
		if (pid == program && !WIFSTOPPED(status))
			has_program_exited = true;
		if (WIFSTOPPED(status) && pid == program)
			report(KEEPER_STOPPED, pid, status, monotonic_ns());
		else if (pid == program || (WIFSIGNALED(status) && !is_run_over))
			report(pid == program ? KEEPER_EXITED : KEEPER_ORPHAN_KILLED, pid, status,
			       monotonic_ns());
	}
	return pid == 0;
}

/* Returns whether the keeper has been told to end. */
static bool wait_for_event(int signals, bool watch_socket, int timeout_ms)
{
	struct pollfd watched[] = {{signals, POLLIN, 0},
	                           {watch_socket ? KEEPER_SOCKET_FD : -1, POLLIN, 0},
	                           {relay_descriptor(), POLLIN, 0}};
	struct signalfd_siginfo info;
	poll(watched, ARRAY_LENGTH(watched), timeout_ms);
	relay_pump();
	bool ends = watched[1].revents != 0;
	while (read(signals, &info, sizeof(info)) == sizeof(info))
		ends = ends || info.ssi_signo != SIGCHLD;
	return ends;
}

static void list_all(struct pids *into)
{
	process_tree_list("/proc", getpid(), into);
}

static bool is_any_left(void (*list)(struct pids *into))
{
	struct pids left = {0};
	list(&left);
	bool has_any = left.count > 0;
	pids_finish(&left);
	return has_any;
}

static void signal_all(void (*list)(struct pids *into), int signal_number)
{
	struct pids all = {0};
	list(&all);
	pids_signal(&all, signal_number);
	pids_signal(&all, SIGCONT);
	pids_finish(&all);
}

static void end_all(void (*list)(struct pids *into), int signals, pid_t program)
{
	int64_t grace_end_ns = monotonic_ns() + TERMINATE_GRACE_NS;
	signal_all(list, SIGTERM);
	while (reap(program, 0) && is_any_left(list)) {
		if (monotonic_ns() > grace_end_ns)
			signal_all(list, SIGKILL);
		wait_for_event(signals, false, RECHECK_MS);
	}
}

/* Returns when no process is left but Wine's services. */
static void keep(const struct request *request, int signals, pid_t program)
{
	while (reap(program, request->head->reports_stops ? WUNTRACED : 0)) {
		if (has_program_exited && !is_any_left(services_list_others))
			return;
		if (wait_for_event(signals, true, -1)) {
			end_all(services_list_others, signals, program);
			return;
		}
	}
}

/* While others may use the services, the run is over and the keeper stays. */
static void end_services(int signals, pid_t program, int64_t empty_ns)
{
	bool is_shared = reap(program, 0) && services_may_be_needed();
	if (is_shared) {
		relay_end();
		report(KEEPER_STAYS, 0, 0, empty_ns);
	}
	while (is_shared && reap(program, 0) && services_may_be_needed())
		wait_for_event(signals, false, SERVICES_RECHECK_MS);
	/* How the services end is no news of the program. */
	is_run_over = true;
	while (reap(program, 0))
		end_all(list_all, signals, program);
}

/* Returns false if the keeper was not started by framelab. */
static bool take_descriptors(struct request *request)
{
	if (fcntl(KEEPER_SOCKET_FD, F_SETFD, FD_CLOEXEC) != 0)
		return false;
	return read_request(request);
}

int main(void)
{
	struct request request;
	if (!take_descriptors(&request)) {
		fputs("framelab starts this helper by itself\n", stderr);
		return 2;
	}
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	int signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	/* Without this, each lockstep turn would wake the keeper twice. */
	if (!request.head->reports_stops)
		sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP},
		          NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	if (request.head->masks_output && !relay_begin()) {
		report(KEEPER_FAILED, 0, errno, monotonic_ns());
		return 1;
	}
	if (request.head->has_own_network && !network_leave()) {
		report(KEEPER_NO_NETWORK, 0, errno, monotonic_ns());
		return 1;
	}
	pid_t program = start(&request);
	keep(&request, signals, program);
	int64_t empty_ns = monotonic_ns();
	end_services(signals, program, empty_ns);
	struct error ignored;
	relay_end();
	if (*request.doomed_path)
		path_remove(request.doomed_path, &ignored);
	report(KEEPER_EMPTY, 0, 0, empty_ns);
	free(request.arguments);
	free(request.variables);
	return 0;
}
