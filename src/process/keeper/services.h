/* Wine's services belong to the run that happened to start them, but other runs and the user's own programs
 * may use them. */
#pragma once

#include "base/process_tree.h"

/* Lists the keeper's descendants, less the services. */
void services_list_others(struct pids *into);
/* Whether a Windows program of this user is running, outside the keeper's descendants. */
bool services_may_be_needed(void);
