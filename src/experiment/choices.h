/*
 * What the warm-up runs teach, and the length and the turns that follow from it. For the files of experiment/
 * alone.
 */
#pragma once

#include "experiment/executor.h"
#include "experiment/plan.h"

struct lessons {
	uint64_t least_warmup_frames, most_warmup_frames;
	double longest_warmup_ns;
	double slowest_frame_ns;
	uint64_t slowest_arms_warmup_frames;
	double quickest_launch_ns; /* the first ones also fill caches and start a display */
	size_t self_ending_arms;
	double fewest_frames; /* in all, among the arms that end by themselves */
	bool has_page;
};

struct lessons lessons_none(void);
void lessons_learn(struct lessons *lessons, const struct outcome *warmup, int64_t took_ns);

struct length choose_warmup_length(const struct plan *plan);
/* Every arm skips the same frames and measures the same frames, so that they draw the same things. */
struct length choose_length(const struct plan *plan, const struct lessons *lessons);
/* Sets the comparison's turns. Returns why `auto` should do without lockstep, or NULL. */
char *choose_turns(const struct plan *plan, const struct lessons *lessons, struct comparison *comparison);
/* Once lockstep is sure: leaves a program that ends by itself the frames that will be discarded. */
void shorten_for_turns(const struct plan *plan, const struct lessons *lessons, struct comparison *comparison);
