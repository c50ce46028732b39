/* Sums the rows of the probe of passes over the measured frames, by pass, by shader, and by shader in a pass.
 */
#pragma once

#include "analyze/probes/waste.h"
#include "backend/local/probes/totals.h"
#include "backend/local/timeline.h"

/* Of the frames whose timestamps all came in. */
struct timed_sum {
	double runs, ns;
};

struct pass_total {
	char *name;
	bool is_compute;
	const struct wire_subject *target; /* of its last run */
	double runs;
	double place_sum, frames; /* its place among the passes, summed over the frames that have it */
	bool has_spans;
	struct timed_sum plain, split; /* in frames without, and with, timestamps between shaders */
	double split_span_ns;          /* of its spans that have those */
	size_t shader_count;
};

struct shader_total {
	char *name;
	uint64_t *hashes; /* a label may stand for several */
	size_t hash_count;
};

struct use_total {
	uint32_t pass, shader; /* indices */
	double calls, elements;
	double ns;
	bool has_spans;
	struct dispatch_history history; /* without its names */
};

struct pass_totals {
	const struct probe_totals *probes;
	struct pass_total *passes;
	struct shader_total *shaders;
	struct use_total *uses;
	size_t pass_count, shader_count, use_count;
	struct map by_subject, by_name, by_pair;
	struct pass_frame *frames; /* for each frame of the stream */
	/* Over the frames whose timestamps all came in, and that have a GPU time of their own if any has. */
	struct map queues; /* to an index */
	double *queue_ns;
	double frame_gpu_ns, frame_ns;
	bool is_timed_apart; /* as in WebGL, only other frames have a GPU time, and their mean stands in */
};

void pass_totals_init(struct pass_totals *totals, const struct probe_totals *probes);
/* Adds a track for each queue, with the spans of the measured frames. */
void pass_totals_trace(struct pass_totals *totals, struct timeline *timeline);
void pass_totals_finish(struct pass_totals *totals);

/* GPU time a measured frame, or NaN. */
double pass_time_ns(const struct pass_totals *totals, const struct pass_total *pass);
double use_time_ns(const struct pass_totals *totals, const struct use_total *use);
