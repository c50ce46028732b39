/* Looks at the kernel's run queues, as they are at this instant. */
#pragma once

#include <stdbool.h>

/* Whether threads other than the caller want half of the machine's cores or more. False if that is unknown.
 */
bool run_queue_is_crowded(void);
