/* Notices a game that pauses or slows down while another arm has the focus. For the files of experiment/
 * alone. */
#pragma once

#include "experiment/schedules.h"

/* After a pair in lockstep. Returns why the arms have to run one at a time, or NULL. */
char *shared_focus_find_obstacle(const struct scheduler *scheduler, size_t pair);
