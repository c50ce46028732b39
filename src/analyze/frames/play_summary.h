/* Summarises a run's frames, so that a comparison can check its own shortcuts against them. */
#pragma once

#include "analyze/frames/queue_depth.h"
#include "model/schedule_state.h"
#include "model/segments.h"

/* These are the kinds of turn in lockstep. The longer kinds check the usual ones. */
enum turn_kind {
	TURN_USUAL,
	TURN_LONG,
	TURN_STRETCH, /* long enough to be like a run that nothing interrupts */
	TURN_KIND_COUNT
};

struct frame_sum {
	double frames, ns;
};

enum {
	PROFILED_FRAMES = 9
};

struct turn_sums {
	struct frame_sum
		settled[TURN_KIND_COUNT]; /* the measured frames, or the last two thirds of a longer turn */
	struct frame_sum discarded;       /* at the start of the usual turns */
	/* The measured frames just before and after a longer turn, which show about the same part of the
	 * scene. */
	struct frame_sum beside[TURN_KIND_COUNT];
	/* The usual turns' frames by their place in the turn. The last item has all later ones too. */
	struct frame_sum by_place[PROFILED_FRAMES];
};

enum {
	PROFILE_POINTS = 200
};

/* The play in equal parts, by time or by frames. */
struct play_slices {
	struct frame_sum items[PLAY_SLICES];
};

/* How the work goes on over the play. Frames and times count from its start. */
struct work_profile {
	struct work_point {
		double frame, time_ns, work;
	} points[PROFILE_POINTS];
	size_t count;
};

static inline void frame_sum_add(struct frame_sum *sum, struct frame_sum more)
{
	sum->frames += more.frames;
	sum->ns += more.ns;
}

/* A run in lockstep. */
struct turn_record {
	const struct stream *stream;
	const struct frame_span *window;
	const struct segments *segments;
	const struct turn *turns; /* those that were finished */
	size_t turn_count;
	const enum turn_kind *kinds; /* of those that were begun */
	size_t kind_count;
	/* Under a cap, frame times agree whatever the turns do, so the sums are of the presenting thread's
	 * busy time. */
	bool sums_busy_time;
	int64_t delay_ns; /* added to each frame to fill a cap, and left out of the sums */
};

struct turn_sums turn_sums_of(const struct turn_record *record);
struct play_slices play_slices_of(const struct stream *stream, const struct frame_span *window,
                                  bool by_frames);
void work_profile_of(const struct stream *stream, size_t first, struct work_profile *profile);
/*
 * Whether two runs of different speeds show the same work at the same frame, as a timedemo does, and not at
 * the same time, as a game that follows the clock does.
 */
bool work_profiles_follow_frames(const struct work_profile *a, const struct work_profile *b);
