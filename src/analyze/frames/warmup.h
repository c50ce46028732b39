/* Detects the warm-up, and chooses which of a stream's frames are measured. */
#pragma once

#include "model/frames.h"

/* A new window may change its size for this long. */
#define WINDOW_SETTLING_NS INT64_C(500000000)

/* How many leading frames belong to the warm-up: never more than half. */
size_t steady_state_start(const struct frame *frames, size_t count);

/*
 * The frames after the warm-up, up to `length`. If the stream `is_over`, a detected warm-up gives way as far
 * as that makes the length fit: a program that presents just enough has done what was asked.
 */
struct frame_span frames_after_warmup(const struct stream *stream, const struct length *length, bool is_over);
/* The frames whose numbers lie from `first` to `last`. */
struct frame_span frames_between(const struct stream *stream, uint64_t first, uint64_t last);
