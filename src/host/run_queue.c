#include "host/run_queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

bool run_queue_is_crowded(void)
{
	/* Such as "0.42 1.51 1.60 2/161 13503", where 2 of 161 threads can run. */
	char line[128];
	if (!file_read_start("/proc/loadavg", line, sizeof(line)))
		return false;
	line[strcspn(line, "/")] = '\0';
	const char *runnable = strrchr(line, ' ');
	long others = runnable ? strtol(runnable, NULL, 10) - 1 : 0;
	return others > 0 && 2 * others >= sysconf(_SC_NPROCESSORS_ONLN);
}

double run_queue_wait_ns(pid_t pid)
{
	struct schedstat times;
	return procfs_read_schedstat("/proc", pid, &times) ? (double)times.runnable_ns : NAN;
}

struct cpu_times run_queue_cpu_times(void)
{
	char line[256];
	struct cpu_times times = {0};
	if (file_read_start("/proc/stat", line, sizeof(line)))
		procfs_parse_cpu_times(line, &times);
	return times;
}

double run_queue_stolen_share(const struct cpu_times *since)
{
	struct cpu_times now = run_queue_cpu_times();
	double stolen_ns = now.ns[CPU_STEAL] - since->ns[CPU_STEAL];
	double busy_ns = 0;
	for (size_t state = CPU_USER; state <= CPU_SYSTEM; state++)
		busy_ns += now.ns[state] - since->ns[state];
	/* The first tick may have been all but full before. */
	if (stolen_ns <= procfs_tick_ns())
		return 0;
	return (stolen_ns - procfs_tick_ns()) / (stolen_ns + busy_ns);
}
