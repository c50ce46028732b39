/* What grows from one visit to a checkpoint to the next. */
#pragma once

#include "model/recording.h"
#include "model/trace.h"

/* The program's counters as they stood then. */
void visit_read_counters(const struct trace *trace, int64_t time_ns, struct visit *visit);
/* For the visits to one checkpoint, at least one: sets the checkpoint= metrics, and checkpoint_growth. */
void visits_judge(const struct visit *visits, size_t count, struct recording *recording);
