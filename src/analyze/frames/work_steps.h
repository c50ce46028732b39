/*
 * Finds the frames at which a program begins to draw something else, from the draws and vertices of its
 * frames. Frame time takes no part: a noisy host moves it further than many a change of scene does.
 *
 *     large:   . : .  ""'"'"    four times the work or a quarter of it, however unsteady both sides are
 *     clear:   ------ "'"'"'    half as much again, and far beyond the range of the last second
 *     faint:   ______ ------    any step from a constant level, early in a run: the end of an animated splash
 */
#pragma once

#include "model/segments.h"

enum step_kind {
	STEP_FAINT,
	STEP_CLEAR,
	STEP_PICTURE, /* a cut in the picture, with the work unchanged */
	STEP_WINDOW   /* a new window of another size */
};

struct step {
	size_t index; /* of the first frame after it */
	enum step_kind kind;
};

struct work_block {
	size_t first, end;
	struct work_level level;
};

enum {
	WORK_BLOCKS_KEPT = 13
};

/* Zeroed storage has seen no frame. The cost for each frame is constant, so it can follow a live run. */
struct step_finder {
	struct step *steps; /* rising */
	size_t step_count;
	struct work_block blocks[WORK_BLOCKS_KEPT]; /* the latest since the last step */
	size_t block_count;
	size_t block_first, next;
	int64_t block_ns, seen_ns;
	/* The range of work so far, and when it last grew. */
	struct work_level min, max;
	int64_t new_work_ns;
};

/* Takes the frames that the stream has gained. */
void step_finder_update(struct step_finder *finder, const struct stream *stream);
/* Call it after the last update. A large step then no longer needs time to prove that it lasts. */
void step_finder_end(struct step_finder *finder, const struct stream *stream);
/* Whether the latest frames are unlike those before them, so that a step may be about to be found. */
bool step_finder_is_unsure(const struct step_finder *finder, const struct stream *stream);
void step_finder_finish(struct step_finder *finder);

/* Returns the level of the frames from `first` up to but not including `end`. There must be at least one. */
struct work_level work_level_of(const struct stream *stream, size_t first, size_t end);

/* The vertices rise and fall as a camera moves through a level. Those of a splash stay, and those of a world
 * that streams in only rise. */
bool work_ever_falls(const struct stream *stream, size_t first, size_t end);
/* Whether the work rises and falls, and that level is no further from its range than the range is wide. */
bool work_wanders_near(const struct stream *stream, size_t first, size_t end, struct work_level level);

static inline struct work_level work_level_of_frame(const struct frame *frame)
{
	return (struct work_level){.draws = frame->work.draws, .vertices = frame->work.vertices};
}
