/* Made-up frames. */
#pragma once

#include "model/frames.h"

#define STREAMS_FINISHED __attribute__((cleanup(streams_finish)))

/* Appends so many frames of that length to the first stream, and returns it. */
static inline struct stream *add_frames(struct streams *streams, size_t count, double milliseconds)
{
	struct stream *stream = streams_get(streams, 1);
	int64_t ns = (int64_t)(milliseconds * 1e6);
	for (size_t i = 0; i < count; i++)
		stream_add_frame(stream, &(struct frame){stream->frame_count + 2, stream->total_ns + ns, ns,
		                                         FRAME_ABSENT, FRAME_ABSENT});
	return stream;
}
