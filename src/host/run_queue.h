/* Looks at the kernel's run queues. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "host/procfs.h"

/* Whether threads other than the caller want half of the machine's cores or more. False if that is unknown.
 */
bool run_queue_is_crowded(void);
/* How long that process's main thread has waited for a core, in all. NaN if that is unknown. */
double run_queue_wait_ns(pid_t pid);
/* Zeroed if they are unknown. */
struct cpu_times run_queue_cpu_times(void);
/* Of the time that the cores wanted to run since then: the share that a hypervisor is sure to have taken. */
double run_queue_stolen_share(const struct cpu_times *since);
