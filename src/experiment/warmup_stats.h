/* What the warm-up runs show. For the files of experiment/ alone. */
#pragma once

#include "experiment/executor.h"

struct arm_warmup_stats {
	struct scene_start scene;
	uint64_t warmup_frames;
	double warmup_ns;
	double frame_ns;       /* of the latest run; NaN without frames */
	double launch_ns;      /* all of the run that was not play */
	struct frame_sum play; /* measured or not */
	bool ended_by_itself;
	double cpu_pressure, hitch_share;
	bool may_be_capped, has_vsync, is_gpu_known, is_page, shares_focus;
	struct play_slices slices;
	struct work_profile profile;
};

struct warmup_stats {
	struct arm_warmup_stats *arms; /* those that have been warmed up, in order */
	size_t count;
};

void warmup_stats_add_run(struct warmup_stats *warmup_stats, const struct outcome *warmup, int64_t took_ns);
/* Replaces what is known of the arm's play by what this run of it showed. */
void warmup_stats_add_play(struct arm_warmup_stats *arm, const struct outcome *outcome);
/* After the last arm: makes the arms agree on where the play begins. */
void warmup_stats_reconcile(struct warmup_stats *warmup_stats);
/* For arms that are one process: gives so many arms the first one's play. Those that have run keep their
 * speed. */
void warmup_stats_share_play(struct warmup_stats *warmup_stats, size_t arm_count);
/* The arm with the longest frames. */
const struct arm_warmup_stats *warmup_stats_slowest(const struct warmup_stats *warmup_stats);
size_t warmup_stats_count_ended(const struct warmup_stats *warmup_stats);
/* In all, among the arms that end by themselves. Infinite if none does. */
double warmup_stats_fewest_frames(const struct warmup_stats *warmup_stats);
/* Whether the arms show the same things at the same frame, and not at the same time. */
bool warmup_stats_follow_frames(const struct warmup_stats *warmup_stats);
void warmup_stats_finish(struct warmup_stats *warmup_stats);
