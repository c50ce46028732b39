/* Draws the charts of frames: over time with the samples below them, as percentiles, and as a histogram. */
#pragma once

#include "model/run.h"

/* An event where its ends are equal. */
struct shown_phase {
	const char *name;
	int64_t from_ns, to_ns;
};

/* One run, or an arm or a side with several. Everything is borrowed. */
struct shown_arm {
	const char *name;             /* NULL where it is alone */
	const struct run_result *run; /* the one that is drawn over time; may be NULL */
	const bool *is_hitch;         /* for each frame of its stream */
	const struct shown_phase *phases;
	size_t phase_count;
	double *intervals_ns; /* of all its runs; they are reordered */
	size_t count;
};

/* `note` says which runs are drawn over time, and may be NULL. */
void frame_charts_draw(struct text *html, const struct shown_arm *arms, size_t count, const char *note);
/* The main figures of a run. */
void frame_tiles_draw(struct text *html, const struct metrics *metrics);
