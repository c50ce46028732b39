/* One run, live or stored. */
#pragma once

#include "model/authority.h"
#include "model/captures.h"
#include "model/findings.h"
#include "model/frames.h"
#include "model/identity.h"
#include "model/metrics.h"
#include "model/observations.h"
#include "model/pacing.h"
#include "model/probes.h"
#include "model/segments.h"

enum ending {
	ENDING_UNFINISHED, /* still running, or framelab was killed */
	ENDING_EXITED,
	ENDING_SIGNALLED,
	ENDING_LENGTH_REACHED,
	ENDING_TIMEOUT,
	ENDING_HANG,
	ENDING_NEVER_PRESENTED,
	ENDING_NEVER_STARTED, /* what --start-when waited for did not come */
	ENDING_INTERRUPTED,
	ENDING_ABANDONED, /* the comparison had no more use for it */
	ENDING_IMPORTED,  /* another tool recorded it */
	ENDING_PAGE_FAILED,
	ENDING_DISCONNECTED,
	ENDING_COUNT,
};

/* What the user asked of the analysis. */
struct demands {
	bool requires_gpu;
	int64_t frame_budget_ns; /* 0: none */
	struct strings allowed;  /* codes of findings that are to be notes */
};

/* Of a log's stream: its rows, and those that gave no frame. */
struct log_counts {
	uint64_t rows, missing, zero, impossible;
	uint64_t failed; /* runs of a command */
	bool is_sampled;
};

/* Where another tool recorded the run. Otherwise the strings are NULL. */
struct origin {
	char *path, *tool;
	char *column; /* that was read, where there was a choice */
	struct log_counts counts;
};

/*
 * Where an agent made the run; otherwise `via` is NULL. The offset is added to this machine's clock at that
 * time.
 */
struct remote_facts {
	char *via;
	int64_t at_ns, offset_ns;
	double drift;
	int64_t bound_ns;
	uint64_t round_trips;
};

struct run_result {
	struct remote_facts remote;
	struct origin origin;
	struct identity identity;
	struct streams streams;
	uint32_t stream_id; /* the measured one, or 0 */
	struct frame_window window;
	struct length length;
	struct segments segments; /* of the measured stream */
	int64_t delay_ns;         /* added to each frame, after a wait for the GPU, so that no cap holds it */
	char *frame_on;
	bool lockstep;
	double pin_hz; /* NaN where the clock was not pinned */
	enum ending ending;
	int exit_code;     /* with ENDING_EXITED */
	int signal_number; /* with ENDING_SIGNALLED */
	struct demands demands;
	int64_t measured_from_ns; /* for a run without frames; 0 is its start */
	struct observations seen;
	struct pacing pacing;
	struct captures captures;
	unsigned probes, experiments; /* a bit for each kind */
	struct rankings rankings;
	struct authority authority;
	struct strings observed; /* TAG=text, from a parser */
	struct metrics metrics;
	struct findings findings;
};

/* NULL if there is none. */
const struct stream *run_result_stream(const struct run_result *result);
/* As it was at the last measured frame. Never NULL. */
const struct surface *run_result_surface(const struct run_result *result);
void run_result_finish(struct run_result *result);

extern const char *const ending_names[ENDING_COUNT];
