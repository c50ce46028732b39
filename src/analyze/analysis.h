/* Turns a recording into its result: the measured frames, the metrics and the findings. */
#pragma once

#include "model/run.h"

/* These options give another view of a recording. Zeroed storage keeps the choices of the live run. */
struct analysis_options {
	const char *stream; /* for streams_select(); it must match one */
	bool has_warmup;
	uint64_t warmup_frames;
	int64_t frame_budget_ns;
	/* Only the frames that end after the one and by the other. A `to_ns` of 0 is the end. */
	bool has_range;
	int64_t from_ns, to_ns;
};

static inline bool analysis_options_are_set(const struct analysis_options *options)
{
	return options->stream || options->has_warmup || options->frame_budget_ns || options->has_range;
}

/*
 * A pure function: it starts from nothing, reads only its arguments and changes neither, so a live run, a
 * stored one and an agent's give the same result.
 */
void analyze_run(const struct recording *recording, const struct analysis_options *options,
                 struct run_result *result);
/* Turns the findings that the user has allowed into notes. */
void analysis_apply_allowances(struct run_result *result);
