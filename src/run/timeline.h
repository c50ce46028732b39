/* A run's trace: what the program wrote, with the frames, samples and findings around it. For run/ alone. */
#pragma once

#include "formats/trace/markers.h"
#include "host/perf/tracefs.h"
#include "model/frames.h"
#include "run/events.h"

struct run;

/* While a thread waited for its turn. */
struct pause {
	int64_t begin_ns, end_ns;
	int64_t earlier_ns; /* of all the pauses before it */
};

struct timeline {
	struct trace trace;
	struct event_reader events;
	struct tracefs tracefs;
	struct markers markers;
	struct error *marker_problem; /* NULL unless --with markers failed */
	struct pause *pauses;
	size_t pause_count;
	struct map presenters; /* a stream to its thread in the trace */
	uint32_t present_name;
};

/* Before the launch. Adds what the probes need to the program's environment. */
bool timeline_begin(struct run *run, struct strings *environment, struct error *error);
void timeline_collect(struct run *run);
void timeline_add_present(struct timeline *timeline, const struct stream *stream, int32_t tid,
                          const struct frame *frame);
void timeline_add_pause(struct timeline *timeline, int64_t begin_ns, int64_t end_ns);
/* Once the window is chosen: adds the frames and phases, and sets the metrics and findings that follow. */
void timeline_analyse(struct run *run);
/* Once the findings are known. */
bool timeline_save(struct run *run, struct error *error);
/* Fine for zeroed storage. */
void timeline_finish(struct timeline *timeline);

/* The trace's time, which leaves parked time out. After timeline_analyse(). */
int64_t timeline_time_ns(const struct timeline *timeline, int64_t monotonic_ns);
