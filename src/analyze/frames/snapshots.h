/* Keeps small captures of the window, to tell whether its picture moves and where it cuts to another. */
#pragma once

#include "analyze/period.h"
#include "model/image.h"
#include "model/segments.h"

struct snapshot {
	int64_t time_ns;
	bool is_animating; /* by analyze/frames/motion.h */
	struct image image;
	double difference; /* from the one before, from 0 to 1; snapshots_add() sets it */
};

struct snapshots {
	struct snapshot *items; /* by time */
	size_t count;
	size_t late_count; /* the last so many were taken after the run had ended */
};

/* Makes a thumbnail of a window's pixels, which have `bits` a channel. */
struct image snapshot_shrink(const uint32_t *pixels, unsigned width, unsigned height, unsigned bits);
/* Takes over the image. */
void snapshots_add(struct snapshots *snapshots, struct snapshot snapshot);
/* Whether the picture cuts to another between that capture and the one before it. */
bool snapshots_cut_before(const struct snapshots *snapshots, size_t index);
/* Whether the last capture before that time and the first after it show the same scene. False if one is
 * missing. */
bool snapshots_are_alike_around(const struct snapshots *snapshots, int64_t time_ns);
/* The picture counts as still only if the captures span most of `duration_ns`. */
enum picture_state snapshots_state(const struct snapshots *snapshots, struct period period,
                                   int64_t duration_ns);
/* Returns the capture that shows that period best, or NULL. */
const struct snapshot *snapshots_typical(const struct snapshots *snapshots, struct period period);
void snapshots_finish(struct snapshots *snapshots);
