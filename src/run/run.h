/*
 * One run, from launch to result folder: run_start(); then run_to_end(), or run_turn() again and again; then
 * run_conclude() and run_finish(). A run's own clock stands still while it is parked.
 */
#pragma once

#include "analyze/frames/queue_depth.h"
#include "analyze/validity.h"
#include "process/channel.h"
#include "run/beside.h"
#include "run/collect.h"
#include "run/host_monitor.h"
#include "run/output.h"
#include "run/play.h"
#include "run/probes/probes.h"
#include "run/remote/remote.h"
#include "run/spec.h"
#include "run/thumbnails.h"
#include "run/timeline.h"
#include "run/tree_check.h"
#include "run/triggers.h"
#include "run/web/web.h"

/* What the last choice of the measured frames left out. */
struct unmeasured {
	uint32_t stream;
	size_t frames;
	int64_t ns;
};

struct run {
	struct run_spec spec;
	struct run_result result;
	struct strings environment; /* the program's, before the injection */
	struct tree_check tree_check;
	int resumptions; /* of framelab itself, before the run */
	bool was_suspended;
	char *executable;
	struct channel channel;
	struct collector collector;
	struct output output;
	struct process process;
	struct host_monitor host_monitor;
	struct timeline timeline;
	struct triggers triggers;
	struct play play;
	struct thumbnails thumbnails;
	struct probes probes;
	struct remote
		*remote; /* NULL unless an agent makes the run, which then has none of the parts above */
	struct beside *beside; /* may be NULL */
	struct web *web;       /* NULL unless the target is a URL */

	int64_t parked_at_ns; /* 0 while it runs */
	int64_t parked_ns;
	uint64_t gate_limit;
	struct turn *turns;
	size_t turn_count;
	int64_t next_housekeeping_ns;
	int64_t collected_ns; /* when the rings were last read */
	/* On the run's own clock. */
	int64_t first_frame_ns, last_frame_ns, ended_ns;
	uint64_t seen_presents;
	struct unmeasured unmeasured;

	bool is_measuring; /* what --start-when waits for has come */
	bool is_marked;    /* by a sample, at the first frame after that */
	size_t leftover_count;
	enum blocker blocker;
	char *barred_executable;
};

/* The storage must stay where it is until run_finish(), which is needed after a failure too. */
bool run_start(struct run *run, const struct run_spec *spec, struct error *error);
/* These two fail only where the result cannot be written. At `deadline_ns` the run is abandoned. */
bool run_to_end(struct run *run, int64_t deadline_ns, struct error *error);
/*
 * Lets it present so many frames, and parks it. The first turn is the launch and the warm-up, whatever its
 * size. A run that is never parked goes to its end.
 */
bool run_turn(struct run *run, struct turn_size size, int64_t deadline_ns, struct error *error);
/* Ends the processes, analyses the frames and writes run.json. A run that is not over is abandoned. */
bool run_conclude(struct run *run, struct error *error);
/* Fine for zeroed storage. */
void run_finish(struct run *run);

static inline bool run_is_over(const struct run *run)
{
	return run->result.ending != ENDING_UNFINISHED;
}

/* Writes run.json again. */
bool run_save(const struct run *run, struct error *error);
/* The stream that is being measured, or NULL. */
const struct stream *run_stream(const struct run *run);
bool run_needs_frames(const struct run *run);
int64_t run_clock_ns(const struct run *run);

/* For the files of run/ alone. */
/* Waits for something to happen, for that long at most, and deals with it. */
bool run_step(struct run *run, int64_t timeout_ns, struct error *error);
void run_note_blocker(struct run *run, const char *executable);
void run_set_gate(struct run *run, uint32_t stream, uint64_t limit);
void run_set_first_gate(struct run *run);
void run_check_start(struct run *run);
/* Sets the result's ending, if the run is over. */
void run_check_end(struct run *run, int64_t deadline_ns);
