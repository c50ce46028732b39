#include "analyze/frames/scene_start.h"

#include <math.h>
#include <string.h>

#include "analyze/frames/work_steps.h"
#include "base/memory.h"
#include "base/units.h"

/* Levels of work that are nearer than this factor cannot be told apart. */
#define SAME_WORK 1.03
/* The change under test may move the work of a scene this far. */
#define CHANGED_WORK 1.5
#define FIRST_PLAY_NS (300 * MILLISECOND_NS)

enum {
	/* The first of them spans the change, and is left to the loading. */
	MATCHING_FRAMES = 3
};

static struct work_level first_level_of(const struct stream *stream, size_t first)
{
	size_t end = first;
	for (int64_t ns = 0;
	     end < stream->frame_count && (ns < FIRST_PLAY_NS || end - first < MATCHING_FRAMES); end++)
		ns += stream->frames[end].interval_ns;
	return work_level_of(stream, first, end);
}

static void add_loading_level(struct scene_start *start, struct work_level level)
{
	if (start->loading_count == SCENE_START_MAX_LEVELS)
		memmove(start->loading, start->loading + 1, --start->loading_count * sizeof(*start->loading));
	start->loading[start->loading_count++] = level;
}

/*
 * Remembers the work of the play and of each loading screen before it. A loading screen that draws as much as
 * the play, or whose work is unknown, cannot be recognised, so later launches wait for its length.
 */
struct scene_start scene_start_learn(const struct stream *stream, const struct segments *segments)
{
	struct scene_start start = {0};
	const struct segment *scene = segments_first_scene(segments);
	size_t first = scene ? stream_index_of(stream, scene->first_frame) : stream->frame_count;
	int64_t passed_ns = 0;
	if (first == stream->frame_count)
		return start;
	start.play = first_level_of(stream, first);
	for (const struct segment *loading = segments->items; loading < scene; loading++) {
		passed_ns += loading->duration_ns;
		if (!isnan(loading->level.draws) &&
		    work_level_distance(loading->level, start.play) >= log(SAME_WORK)) {
			add_loading_level(&start, loading->level);
			continue;
		}
		start.wait_ns = passed_ns;
		start.wait_frames = loading->last_frame;
	}
	return start;
}

void scene_start_reconcile(struct scene_start *start, const struct scene_start *other)
{
	if (start->loading_count <= other->loading_count)
		return;
	struct work_level last = start->loading[start->loading_count - 1];
	double distance = work_level_distance(last, other->play);
	bool is_nearer = distance < fmin(work_level_distance(start->play, other->play), log(CHANGED_WORK));
	if (distance >= log(SAME_WORK) && !is_nearer)
		return;
	start->play = last;
	start->loading_count--;
}

static bool looks_like_play(const struct scene_start *start, const struct frame *frame)
{
	struct work_level level = work_level_of_frame(frame);
	double to_play = work_level_distance(level, start->play);
	for (size_t i = 0; i < start->loading_count; i++) {
		if (work_level_distance(level, start->loading[i]) <= to_play)
			return false;
	}
	return true;
}

/*
 * The play has begun once MATCHING_FRAMES frames in a row are nearer to its work than to that of any loading
 * screen, and the learnt wait is over. A single such frame during loading does not count.
 */
bool start_finder_update(struct start_finder *finder, const struct scene_start *start,
                         const struct stream *stream, size_t *index)
{
	while (finder->next < stream->frame_count) {
		const struct frame *frame = &stream->frames[finder->next++];
		finder->seen_ns += frame->interval_ns;
		bool has_waited = finder->seen_ns >= start->wait_ns && frame->number >= start->wait_frames;
		finder->matches = has_waited && looks_like_play(start, frame) ? finder->matches + 1 : 0;
		if (finder->matches == MATCHING_FRAMES) {
			*index = finder->next - MATCHING_FRAMES + 1;
			return true;
		}
	}
	return false;
}
