/* Finds what grows from one visit to a checkpoint to the next. */
#pragma once

#include "model/recording.h"
#include "model/trace.h"

/* Reads the program's counters as they stood at that time. */
void visit_read_counters(const struct trace *trace, int64_t time_ns, struct visit *visit);
/* Takes one or more visits to a checkpoint. Sets the checkpoint= metrics, and may add `checkpoint_growth`. */
void visits_judge(const struct visit *visits, size_t count, struct recording *recording);
