/* --prepare and --cleanup. What they leave running, such as a VM or a server, lives until fixtures_finish().
 */
#pragma once

#include "experiment/executor.h"
#include "process/process.h"

#define FIXTURES_LOG "hooks.log"

struct fixtures {
	const char *folder;
	struct process *lingering;
	size_t lingering_count;
};

/* As executor_ops.fixture, for a shell command. */
bool fixtures_run(struct fixtures *fixtures, const char *arm_name, enum fixture fixture, const char *command,
                  int64_t deadline_ns, struct findings *findings);
/* More can be run afterwards. */
void fixtures_finish(struct fixtures *fixtures);
