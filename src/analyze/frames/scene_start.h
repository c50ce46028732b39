/* Carries what one run showed about the start of the play over to the program's later launches. */
#pragma once

#include "model/segments.h"

/* Zeroed storage has seen no frame. */
struct start_finder {
	size_t next;
	size_t matches; /* in a row */
	int64_t seen_ns;
};

struct scene_start scene_start_learn(const struct stream *stream, const struct segments *segments);
/*
 * One arm's splash may be the play of another arm, which goes on unchanged where the first begins to draw
 * more. That is a late change and no splash, so `start` is moved back to it.
 */
void scene_start_reconcile(struct scene_start *start, const struct scene_start *other);
/*
 * Takes the frames that the stream has gained. Returns true, with the index of the play's first frame, once.
 */
bool start_finder_update(struct start_finder *finder, const struct scene_start *start,
                         const struct stream *stream, size_t *index);
