/* Assigns what a probe saw to the measured frames of a run. */
#pragma once

#include "model/recording.h"

#define NOT_MEASURED SIZE_MAX

/* Indices are the stream's. */
struct measured {
	const struct stream *stream; /* NULL without frames */
	struct frame_span window;
	double frames; /* NaN without any, so that figures for a frame are absent */
	bool *is_hitch;
	size_t hitch_count;
	int64_t from_ns, to_ns;
	int32_t presenter; /* the thread */
	const struct strings *needed_metrics;
	struct metrics of_frames; /* the frames/ metrics */
	struct metrics *metrics;
	struct rankings *rankings;
};

void measured_init(struct measured *measured, struct recording *recording, int32_t presenter,
                   const struct strings *needed_metrics);
size_t measured_at_time(const struct measured *measured, int64_t time_ns);
size_t measured_at_epoch(const struct measured *measured, uint32_t epoch);
/* Adds to FAMILY=NAME/FIGURE, if the name is among the first by `rank` or is needed. */
void measured_add(const struct measured *measured, size_t rank, const char *family, const char *name,
                  const char *figure, double value);
/* Calls measured_add() for each row of a ranked table, with the figure in the column `key`. */
void measured_add_ranked(const struct measured *measured, enum ranking ranking, const char *key,
                         const char *family, const char *figure);
void measured_finish(struct measured *measured);
