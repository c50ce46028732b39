/* One file a command. */
#pragma once

#include "cli/options.h"

extern const struct command record_command, ab_command, watch_command, report_command, doctor_command,
	trace_slices_command, trace_frames_command, trace_diff_command, trace_merge_command,
	trace_convert_command, trace_sql_command, image_diff_command, sweep_command, diagnose_command;
