/* Small pictures of the window, taken now and then: whether it moves, and where one picture cuts to another.
 */
#pragma once

#include "analyze/period.h"
#include "model/image.h"
#include "model/segments.h"

struct capture {
	int64_t time_ns;
	bool is_animating; /* by analyze/frames/motion.h */
	struct image image;
	double difference; /* from the one before, from 0 to 1; captures_add() sets it */
};

struct captures {
	struct capture *items; /* by time */
	size_t count;
	size_t late_count; /* the last so many were taken after the run had ended */
};

/* Makes a thumbnail of a window's pixels, which have `bits` a channel. */
struct image capture_shrink(const uint32_t *pixels, unsigned width, unsigned height, unsigned bits);
/* Takes over the image. */
void captures_add(struct captures *captures, struct capture capture);
/* Whether the picture cuts to another between that capture and the one before it. */
bool captures_cut_before(const struct captures *captures, size_t index);
/* Whether the last capture before that time and the first after it show the same scene. False if one is
 * missing. */
bool captures_are_alike_around(const struct captures *captures, int64_t time_ns);
/* It counts as still only if the captures span most of `duration_ns`. */
enum picture_state captures_state(const struct captures *captures, struct period period, int64_t duration_ns);
/* The one that shows that period best, or NULL. */
const struct capture *captures_typical(const struct captures *captures, struct period period);
void captures_finish(struct captures *captures);
