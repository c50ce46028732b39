#include "host/run_queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "host/procfs.h"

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
	/* The fields are the time run, the time waited and the number of time slices. */
	char line[96];
	if (!procfs_read("/proc", pid, "schedstat", line, sizeof(line)))
		return NAN;
	const char *waited = strchr(line, ' ');
	return waited ? strtod(waited, NULL) : NAN;
}
