/* Computes the frames/… metrics, and finds hitches. */
#pragma once

#include "base/values.h"
#include "model/frames.h"
#include "model/metrics.h"

/* Sets nothing if the span has no measured frames. */
void frame_metrics_compute(const struct stream *stream, const struct frame_span *window,
                           struct metrics *into);

/* Computes the metrics of frames that were copied out of a stream, with `prefix` before each name. */
void frame_metrics_of_part(const struct stream *part, const char *prefix, struct metrics *into);
/* The measured frames' intervals in order. */
struct values frame_intervals(const struct stream *stream, const struct frame_span *window);
/* Whether the stream's next frame would be a hitch, by those before it. */
bool frame_would_hitch(const struct stream *stream, int64_t interval_ns);
/* Whether each frame of the stream is a measured hitch. The caller frees it. */
bool *frame_hitches(const struct stream *stream, const struct frame_span *window);
/* Sets frames/FAMILY_mean_ns and the percentiles. It reorders the values. */
void frame_metrics_spread(struct metrics *into, const char *family, double *values, size_t count);
