#include "experiment/warmup_stats.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/frames/scene_start.h"
#include "base/memory.h"

/* Programs that end after a number of frames have the same number, but for where their play was found to
 * begin. */
#define SAME_COUNT_SHARE 0.02

void lessons_learn_play(struct arm_lessons *arm, const struct outcome *outcome)
{
	arm->frame_ns = metrics_value(&outcome->run.metrics, METRIC_DEFAULT);
	arm->play = outcome->play;
	arm->ended_by_itself = outcome->ended_by_itself;
	arm->slices = outcome->slices;
	arm->profile = outcome->profile;
}

void lessons_learn(struct lessons *lessons, const struct outcome *warmup, int64_t took_ns)
{
	const struct metrics *metrics = &warmup->run.metrics;
	*ARRAY_APPEND(lessons->arms, lessons->count) = (struct arm_lessons){
		.scene = warmup->scene,
		.warmup_frames = warmup->warmup_frames,
		.warmup_ns = metrics_value(metrics, "frames/warmup_ns"),
		.launch_ns = fmax((double)took_ns - warmup->play.ns, 0),
		.cpu_pressure = metrics_value(metrics, "host/cpu_pressure_median_share"),
		.hitch_share = metrics_value(metrics, METRIC_HITCH_SHARE),
		.may_be_capped = warmup->may_be_capped,
		.has_vsync = warmup->has_vsync,
		.is_gpu_known = warmup->is_gpu_known,
		.is_page = warmup->is_page,
	};
	lessons_learn_play(&lessons->arms[lessons->count - 1], warmup);
}

/* A cut in the picture may be seen in one arm alone, and the arms must still measure the same part. */
static void share_wait(struct arm_lessons *arm, const struct scene_start *other)
{
	bool lasts_long_enough = !arm->ended_by_itself || arm->play.ns > 2 * (double)other->wait_ns;
	if (arm->scene.wait_ns == 0 && arm->scene.loading_count <= other->loading_count && lasts_long_enough)
		arm->scene.wait_ns = other->wait_ns;
}

void lessons_reconcile(struct lessons *lessons)
{
	for (size_t i = 0; i < lessons->count; i++) {
		for (size_t other = 0; other < lessons->count; other++) {
			scene_start_reconcile(&lessons->arms[i].scene, &lessons->arms[other].scene);
			share_wait(&lessons->arms[i], &lessons->arms[other].scene);
		}
	}
}

const struct arm_lessons *lessons_slowest(const struct lessons *lessons)
{
	const struct arm_lessons *slowest = lessons->arms;
	for (size_t i = 1; i < lessons->count; i++) {
		if (lessons->arms[i].frame_ns > slowest->frame_ns || isnan(slowest->frame_ns))
			slowest = &lessons->arms[i];
	}
	return slowest;
}

size_t lessons_count_ended(const struct lessons *lessons)
{
	size_t count = 0;
	for (size_t i = 0; i < lessons->count; i++)
		count += lessons->arms[i].ended_by_itself;
	return count;
}

double lessons_fewest_frames(const struct lessons *lessons)
{
	double fewest = INFINITY;
	for (size_t i = 0; i < lessons->count; i++) {
		if (lessons->arms[i].ended_by_itself && lessons->arms[i].play.frames > 0)
			fewest = fmin(fewest, lessons->arms[i].play.frames);
	}
	return fewest;
}

bool lessons_follow_frames(const struct lessons *lessons)
{
	size_t ended = lessons_count_ended(lessons);
	const struct arm_lessons *first = lessons->arms;
	bool have_one_count = true;
	/* One that ended by the clock would have ended in every arm. */
	if (ended > 0 && ended < lessons->count)
		return true;
	for (const struct arm_lessons *arm = first + 1; arm < first + lessons->count; arm++) {
		if (work_profiles_follow_frames(&first->profile, &arm->profile))
			return true;
		have_one_count = have_one_count && fabs(arm->play.frames - first->play.frames) <=
		                                           SAME_COUNT_SHARE * first->play.frames;
	}
	return ended > 0 && have_one_count;
}

void lessons_finish(struct lessons *lessons)
{
	free(lessons->arms);
	*lessons = (struct lessons){0};
}
