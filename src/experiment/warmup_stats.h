/* What the warm-up runs teach. For the files of experiment/ alone. */
#pragma once

#include "experiment/executor.h"

struct arm_lessons {
	struct scene_start scene;
	uint64_t warmup_frames;
	double warmup_ns;
	double frame_ns;       /* of the latest run; NaN without frames */
	double launch_ns;      /* all of the run that was not play */
	struct frame_sum play; /* measured or not */
	bool ended_by_itself;
	double cpu_pressure, hitch_share;
	bool may_be_capped, has_vsync, is_gpu_known, is_page;
	struct play_slices slices;
	struct work_profile profile;
};

struct lessons {
	struct arm_lessons *arms; /* those that have been warmed up, in order */
	size_t count;
};

void lessons_learn(struct lessons *lessons, const struct outcome *warmup, int64_t took_ns);
/* Replaces what is known of the arm's play by what this run of it showed. */
void lessons_learn_play(struct arm_lessons *arm, const struct outcome *outcome);
/* After the last arm: makes the arms agree on where the play begins. */
void lessons_reconcile(struct lessons *lessons);
/* The arm with the longest frames. */
const struct arm_lessons *lessons_slowest(const struct lessons *lessons);
size_t lessons_count_ended(const struct lessons *lessons);
/* In all, among the arms that end by themselves. Infinite if none does. */
double lessons_fewest_frames(const struct lessons *lessons);
/* Whether the arms show the same things at the same frame, and not at the same time. */
bool lessons_follow_frames(const struct lessons *lessons);
void lessons_finish(struct lessons *lessons);
