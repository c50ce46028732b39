/* A run's trace: what the program wrote, with the frames around it. */
#pragma once

#include "backend/local/events.h"
#include "backend/local/program.h"
#include "formats/trace/markers.h"
#include "host/perf/tracefs.h"
#include "model/frames.h"

/* While a thread waited for its turn. */
struct pause {
	int64_t begin_ns, end_ns;
	int64_t earlier_ns; /* of all the pauses before it */
};

struct timeline {
	struct program *program;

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
bool timeline_begin(struct timeline *timeline, struct strings *environment, struct error *error);
void timeline_collect(struct timeline *timeline);
void timeline_add_present(struct timeline *timeline, const struct stream *stream, int32_t tid,
                          const struct frame *frame);
void timeline_add_pause(struct timeline *timeline, int64_t begin_ns, int64_t end_ns);
/* Once the frames are chosen: takes the parked time out, and adds the frames. */
void timeline_add_frames(struct timeline *timeline);
/* After that and the phases: seals the trace, and adds the readings and findings that follow from it. */
void timeline_measure(struct timeline *timeline);
/* Fine for zeroed storage. */
void timeline_finish(struct timeline *timeline);

/* The trace's time, which leaves parked time out. After timeline_add_frames(). */
int64_t timeline_time_ns(const struct timeline *timeline, int64_t monotonic_ns);
