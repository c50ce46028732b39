/*
 * A wrapper such as `sh -c 'game | tee log'` exits with 0 after the game has crashed. The wrapper has this
 * library too, so the truth is noted as the wrapper learns it.
 */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "inject/libc.h"
#include "inject/recorder/recorder.h"

/* SIGTERM, SIGINT and SIGPIPE are no faults: with those, wrappers end programs on purpose. */
static bool is_fault(int signal_number)
{
	switch (signal_number) {
	case SIGSEGV:
	case SIGABRT:
	case SIGBUS:
	case SIGILL:
	case SIGFPE:
	case SIGTRAP:
	case SIGSYS:
	case SIGKILL:
		return true;
	default:
		return false;
	}
}

static pid_t noted(pid_t pid, const int *status, int *callers_status)
{
	if (pid > 0 && WIFSIGNALED(*status) && is_fault(WTERMSIG(*status)))
		recorder_child_died(pid, WTERMSIG(*status));
	if (pid > 0 && callers_status)
		*callers_status = *status;
	return pid;
}

EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
	int own = 0;
	return noted(NEXT(wait3)(&own, options, usage), &own, status);
}

EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
	int own = 0;
	return noted(NEXT(wait4)(pid, &own, options, usage), &own, status);
}

#ifndef LIBC_TIME64
EXPORT pid_t wait(int *status)
{
	int own = 0;
	return noted(NEXT(wait)(&own), &own, status);
}

EXPORT pid_t waitpid(pid_t pid, int *status, int options)
{
	int own = 0;
	return noted(NEXT(waitpid)(pid, &own, options), &own, status);
}

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
	int result = NEXT(waitid)(type, id, info, options);
	if (result != 0 || !info)
		return result;
	bool was_killed = info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED;
	if (was_killed && is_fault(info->si_status))
		recorder_child_died(info->si_pid, info->si_status);
	return result;
}
#endif
