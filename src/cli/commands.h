/* One file a command. */
#pragma once

#include "cli/options.h"

extern const struct command record_command, ab_command, watch_command, report_command, doctor_command;
