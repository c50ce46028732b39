/* Summarises and compares the GPU hardware counters of traces. Each table needs finishing. */
#pragma once

#include "analyze/trace/trace_view.h"
#include "model/table.h"

/* A row for each counter. Those that change most in the slowest tenth of the frames come first. */
struct table gpu_counters_summarize(const struct trace_view *view);
/* A row for each counter that both have. Those whose mean changed by the largest factor come first. */
struct table gpu_counters_compare(const struct trace_view *a, const struct trace_view *b);
