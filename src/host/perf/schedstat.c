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
		procfs_list(folder, &threads);
		for (size_t t = 0; t < threads.count; t++) {
			char line[128];
			char *rest = NULL;
			if (!procfs_read(folder, threads.items[t], "schedstat", line, sizeof(line)))
				continue;
			struct profiled_thread *thread =
				profile_thread(profile, processes->items[p], threads.items[t]);
			int64_t running_ns = strtoll(line, &rest, 10);
			*ARRAY_APPEND(thread->readings, thread->reading_count) =
				(struct thread_reading){.time_ns = monotonic_ns(),
			                                .running_ns = running_ns,
			                                .runnable_ns = strtoll(rest, NULL, 10)};
			/* Threads are named early, if at all. */
			if ((thread->reading_count & (thread->reading_count - 1)) == 0)
				procfs_read(folder, threads.items[t], "comm", thread->name,
				            sizeof(thread->name));
		}
		pids_finish(&threads);
	}
}
