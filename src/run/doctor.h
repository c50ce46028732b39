/* Makes a run's host checks without a run, and finds out which probes work on this machine. */
#pragma once

#include "model/doctor.h"

/* With `is_headless`, the user's own display is left out. Returns early if interrupted. */
void doctor_check_host(int64_t duration_ns, bool is_headless, struct doctor *doctor);
