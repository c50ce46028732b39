#include "host/perf/schedstat.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "host/procfs.h"

void schedstat_read(const struct pids *processes, struct profile *profile)
{
	for (size_t p = 0; p < processes->count; p++) {
		struct pids threads = {0};
		AUTO_FREE char *folder = string_format("/proc/%d/task", processes->items[p]);
		pids_list(folder, &threads);
		for (size_t t = 0; t < threads.count; t++) {
			struct schedstat times;
			if (!procfs_read_schedstat(folder, threads.items[t], &times))
				continue;
			struct profiled_thread *thread =
				profile_thread(profile, processes->items[p], threads.items[t]);
			*ARRAY_APPEND(thread->readings, thread->reading_count) =
				(struct thread_reading){.time_ns = monotonic_ns(),
			                                .running_ns = times.running_ns,
			                                .runnable_ns = times.runnable_ns};
			/* Threads are named early, if at all. */
			if ((thread->reading_count & (thread->reading_count - 1)) == 0)
				procfs_read(folder, threads.items[t], "comm", thread->name,
				            sizeof(thread->name));
		}
		pids_finish(&threads);
	}
}
