/*
 * Captures a run's X11 window: often in a run that is discarded, and otherwise once for each segment. A frame
 * that was under way during a capture is not measured. For the files of run/ alone.
 */
#pragma once

#include "analyze/frames/motion.h"
#include "analyze/frames/snapshots.h"
#include "host/x11/window_capture.h"

struct run;

struct thumbnails {
	struct snapshots snapshots;
	struct window_capture window_capture;
	struct motion *motion;
	bool has_animated;
	int64_t next_ns;
	size_t captured_parts; /* one more than the steps in the work that there were at the last capture */
};

/* When the next capture is wanted, or INT64_MAX. */
int64_t thumbnails_due_ns(const struct run *run);
void thumbnails_step(struct run *run);
/* After the last measured frame, while the program is still there. */
void thumbnails_end(struct run *run);
/* Writes one for each segment that has a capture. */
bool thumbnails_save(struct run *run, struct error *error);
/* Fine for zeroed storage. */
void thumbnails_finish(struct thumbnails *thumbnails);
