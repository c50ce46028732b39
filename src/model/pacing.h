/* Records where in a run the slow frames were. Times count measured time, from the first measured frame. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct pacing_period {
	double start_ns, duration_ns;
	uint64_t frames;
	double median_ns, p95_ns, p99_ns, max_ns;
};

/* Figures about the host are from the samples on either side of the frame, and NaN where unknown. */
struct worst_frame {
	uint64_t number;
	double at_ns, interval_ns, cpu_ns, present_ns;
	double process_cores, other_cores, steal_cores;
	double cpu_pressure, memory_pressure, io_pressure;
	double major_faults, swapped_bytes;
	double gpu_utilization, gpu_clock_hz, gpu_throttled;
	char *busiest_other;
};

struct pacing {
	struct pacing_period *windows;
	size_t window_count;
	struct worst_frame *worst; /* worst first */
	size_t worst_count;
};

void pacing_finish(struct pacing *pacing);
