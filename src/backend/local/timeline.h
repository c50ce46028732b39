/* Builds a run's trace: what the program wrote, with the frames around it. */
#pragma once

#include "backend/local/events.h"
#include "backend/local/program.h"
#include "formats/trace/markers.h"
#include "host/perf/tracefs.h"
#include "model/frames.h"

/* A pause is the time for which a thread waited at the breakpoint. */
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

/* Adds what the probes need to the program's environment. Call this before the launch. */
bool timeline_begin(struct timeline *timeline, struct strings *environment, struct error *error);
void timeline_collect(struct timeline *timeline);
void timeline_add_present(struct timeline *timeline, const struct stream *stream, int32_t tid,
                          const struct frame *frame);
void timeline_add_pause(struct timeline *timeline, int64_t begin_ns, int64_t end_ns);
/* Takes the parked time out, and adds the frames. Call this once the measured frames are chosen. */
void timeline_add_frames(struct timeline *timeline);
/* Seals the trace, and adds its readings and findings. Call this once the frames and phases are in it. */
void timeline_measure(struct timeline *timeline);
/* This is safe to call on zeroed storage. */
void timeline_finish(struct timeline *timeline);

/* Converts to the trace's time, which leaves parked time out. It is valid after timeline_add_frames(). */
int64_t timeline_time_ns(const struct timeline *timeline, int64_t monotonic_ns);
