/* Follows a live run's loading screens and scenes. For the files of run/ alone. */
#pragma once

#include "analyze/frames/scene_start.h"
#include "analyze/frames/scenes.h"
#include "base/error.h"

struct run;

struct play {
	uint32_t stream; /* that the finders follow */
	struct step_finder steps;
	size_t reviewed_steps;
	struct start_finder start;
	bool has_start; /* the scene that an earlier run showed has begun */
	size_t start_index;
	/* The length has been reached, but the run goes on: it may be loading, or in a splash. */
	bool is_held, is_looking_ahead;
	int64_t next_review_ns;
	bool has_shown_loading; /* before the first step in the work */
	int64_t next_look_ns;   /* in the time of the frames */
};

/* After new frames have come. */
void play_step(struct run *run);
/* Whether the run waits for the scene that an earlier run showed, and that has yet to begin. */
bool play_awaits_scene(const struct run *run);
/* Finds the segments anew, and moves the start of the measured frames to the first scene. */
void play_review(struct run *run);
/* After a review that found the length reached: whether the run is to go on all the same. */
bool play_goes_on(struct run *run);
bool play_seems_to_load(struct run *run);
/* At the end, before the measured frames are chosen. Also sets the startup/ metrics. */
void play_conclude(struct run *run);
void play_finish(struct play *play);
