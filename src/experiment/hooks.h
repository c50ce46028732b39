/* --prepare and --cleanup. What they leave running, such as a VM or a server, lives until hooks_finish(). */
#pragma once

#include "experiment/executor.h"
#include "process/process.h"

#define HOOKS_LOG "hooks.log"

struct hooks {
	const char *folder;
	struct process *lingering;
	size_t lingering_count;
};

/* As executor_ops.hook, for a shell command. */
bool hooks_run(struct hooks *hooks, const char *arm_name, enum hook hook, const char *command,
               int64_t deadline_ns, struct findings *findings);
/* More can be run afterwards. */
void hooks_finish(struct hooks *hooks);
