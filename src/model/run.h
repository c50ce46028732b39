/* Holds the result of one run, which is what an analysis has made of its recording. */
#pragma once

#include "model/pacing.h"
#include "model/recording.h"

struct run_result {
	const struct recording *recording; /* which must outlive it */

	/* The measured frames. */
	uint32_t stream_id; /* or 0 */
	struct frame_span window;
	struct length length;
	struct segments segments;
	/* The stream with other frames marked as loading than in the recording. Its id is 0 where there is no
	 * need. */
	struct stream remarked;

	int64_t frame_budget_ns; /* 0: none */
	struct authority authority;
	struct pacing pacing;
	struct metrics metrics;
	struct findings findings;

	/* Borrowed from the recording, as far as they are of the measured frames. */
	struct captures captures;
	struct rankings rankings;
};

/* Starts a result with the frames that the recording chose, and with no metric or finding. */
void run_result_init(struct run_result *result, const struct recording *recording);
/* Returns NULL if there is none. */
const struct stream *run_result_stream(const struct run_result *result);
/* Returns the surface as it was at the last measured frame, and never NULL. */
const struct surface *run_result_surface(const struct run_result *result);
/* This is safe to call on zeroed storage. */
void run_result_finish(struct run_result *result);
