/* Describes the parts of a run: loading screens and scenes. docs/play.md says how they are found. */
#pragma once

#include "model/frames.h"

#define THUMBNAIL_FOLDER "segment-thumbnails"

enum segment_kind {
	SEGMENT_SCENE,
	SEGMENT_LOADING,
	SEGMENT_KIND_COUNT
};

enum picture_state {
	PICTURE_UNKNOWN,
	PICTURE_STILL,
	PICTURE_MOVING,
	PICTURE_STATE_COUNT
};

/* The work of a typical frame. */
struct work_level {
	double draws, vertices;
};

struct segment {
	enum segment_kind kind;
	uint64_t first_frame, last_frame; /* numbers; both count */
	int64_t duration_ns;
	struct work_level level; /* NaN where the work is not counted */
	enum picture_state picture;
	bool is_measured;
	char *thumbnail; /* relative to the result's folder, or NULL */
};

struct segments {
	struct segment *items; /* in order, with no gaps */
	size_t count;
};

enum {
	SCENE_START_MAX_LEVELS = 8
};

/*
 * What one run has taught about where the program's play begins, so that a later launch can find its own
 * start at once. Zeroed storage describes a program without loading.
 */
struct scene_start {
	struct work_level play;
	struct work_level loading[SCENE_START_MAX_LEVELS];
	uint64_t loading_count;
	/* For a loading screen that does the same work as the play: both must have passed since the first
	 * frame. */
	int64_t wait_ns;
	uint64_t wait_frames;
};

/* Returns the larger of the logarithmic distances in draws and in vertices. */
double work_level_distance(struct work_level a, struct work_level b);
/* Returns the logarithm of a count, damped so that a few draws more or less are no large step. */
double work_logarithm(double count);

static inline bool scene_start_is_immediate(const struct scene_start *start)
{
	return start->loading_count == 0 && start->wait_ns == 0 && start->wait_frames == 0;
}

/* Returns the first scene, or NULL. */
const struct segment *segments_first_scene(const struct segments *segments);
/* Returns the measured scene with that number, counted from 1, or NULL. */
const struct segment *segments_measured_scene(const struct segments *segments, size_t number);
size_t segments_count_measured(const struct segments *segments);
/* Whether frames of a loading screen were measured, as when the user chose the start. */
bool segments_measure_loading(const struct segments *segments);
/* Whether the picture moved in any measured segment. It is still only if it was seen to be in all of them. */
enum picture_state segments_picture(const struct segments *segments);
/* Appends copies, whose thumbnails are in `folder`. That may be NULL. */
void segments_add_all(struct segments *segments, const struct segments *more, const char *folder);
void segments_finish(struct segments *segments);

extern const char *const segment_kind_names[SEGMENT_KIND_COUNT];
extern const char *const picture_state_names[PICTURE_STATE_COUNT];
