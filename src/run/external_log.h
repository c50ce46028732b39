/* --frames-from: a run's frames from another tool's log, which its command has left. For run/ alone. */
#pragma once

#include "base/error.h"

struct run;

/* For a run that has been judged. Fails only where the result cannot be written. */
bool external_log_adopt(struct run *run, struct error *error);
