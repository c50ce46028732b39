/* Judges a page by the browser's own readings. */
#pragma once

#include "model/run.h"

/* Adds `main_thread_bound` and `page_throttled`. It does nothing for a command. */
void page_checks(struct run_result *result);
