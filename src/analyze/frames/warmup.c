#include "analyze/frames/warmup.h"

#include <math.h>

#include "analyze/frames/work_steps.h"
#include "base/memory.h"
#include "base/values.h"
#include "stats/summary.h"

enum {
	BLOCKS = 60,          /* the run is judged in about this many blocks, */
	MIN_BLOCK_FRAMES = 5, /* each long enough that its median ignores a hitch */
	STEADY_BLOCKS = 3,    /* in a row, so that one lucky block does not end the warm-up */
};

/* A block is steady up to this much slower than the slower blocks of the second half. */
#define SLOW_TOLERANCE 1.10
/*
 * Being faster is warm-up only when it is another kind of frame, such as a loading screen's. Otherwise it is
 * decay.
 */
#define FAST_TOLERANCE 2.0
/* A single leading frame is warm-up when it is this much slower than most of the second half. */
#define SPIKE_FACTOR 1.5
/* After loading, a world is still building up while it draws less than this share of what follows. */
#define BUILT_UP_SHARE 0.75
/* The warm-up is looked for in this much of a scene's start. */
#define JUDGED_NS INT64_C(2000000000)

static double interval_percentile(const struct frame *frames, size_t count, unsigned thousandths)
{
	AUTO_VALUES struct values intervals = values_create(count);
	for (size_t i = 0; i < count; i++)
		intervals.items[i] = (double)frames[i].interval_ns;
	return summary_select(intervals.items, count, thousandths);
}

/*
 * The first frame of the first steady blocks; 0 where the first half has none, as the work itself then
 * changes.
 */
static size_t first_steady_block(const struct frame *frames, size_t count)
{
	size_t block_frames = MAX(count / BLOCKS, MIN_BLOCK_FRAMES);
	size_t blocks = count / block_frames;
	size_t half = blocks / 2;
	if (half < STEADY_BLOCKS)
		return 0;
	AUTO_FREE double *medians = memory_zeroed(blocks, sizeof(*medians));
	AUTO_FREE double *late = memory_zeroed(blocks - half, sizeof(*late));
	for (size_t i = 0; i < blocks; i++) {
		medians[i] = interval_percentile(frames + i * block_frames, block_frames, 500);
		if (i >= half)
			late[i - half] = medians[i];
	}
	double slowest = summary_select(late, blocks - half, 900) * SLOW_TOLERANCE;
	double fastest = summary_select(late, blocks - half, 100) / FAST_TOLERANCE;
	size_t in_a_row = 0;
	for (size_t i = 0; i - in_a_row < half; i++) {
		in_a_row = medians[i] >= fastest && medians[i] <= slowest ? in_a_row + 1 : 0;
		if (in_a_row == STEADY_BLOCKS)
			return (i + 1 - in_a_row) * block_frames;
	}
	return 0;
}

/*
 * The warm-up is a start whose frame times are unlike those of the second half.
 *
 *     """--.__________     warm-up: a slow start
 *     !_!_____________     warm-up: leading spikes, as shaders compile
 *     ___|""""""""""""     warm-up if it is over twice as fast: another kind of frame
 *     ______!_________     none: a hitch
 *     """"""""""|_____     none: the first half never settles, so the work itself changes
 */
size_t steady_state_start(const struct frame *frames, size_t count)
{
	size_t half = count / 2;
	if (half == 0)
		return 0;
	size_t start = first_steady_block(frames, count);
	double slow_ns = interval_percentile(frames + half, count - half, 900) * SPIKE_FACTOR;
	double fast_ns = interval_percentile(frames + half, count - half, 100) / FAST_TOLERANCE;
	/* Shaders are compiled over the first few frames, with ordinary ones in between. */
	for (size_t i = start; i < half && i < start + STEADY_BLOCKS; i++) {
		double interval_ns = (double)frames[i].interval_ns;
		if (interval_ns > slow_ns || interval_ns < fast_ns)
			start = i + 1;
	}
	/* If it never calms down, these are no leading spikes. */
	return start < half ? start : 0;
}

static struct frame_span window_from(const struct stream *stream, size_t first, uint64_t last_number,
                                     const struct length *length)
{
	struct frame_span window = {.first = first, .end = first};
	/* The first frame has the number 2. */
	window.warmup_frames = first < stream->frame_count ? stream->frames[first].number - 2 : first;
	while (window.end < stream->frame_count && stream->frames[window.end].number <= last_number &&
	       !length_is_reached_by(length, &window)) {
		const struct frame *frame = &stream->frames[window.end++];
		if (frame->settling) {
			window.discarded_ns += frame->interval_ns;
		} else {
			window.count++;
			window.total_ns += frame->interval_ns;
		}
	}
	return window;
}

/* The latest start that leaves enough for `length`, or `otherwise` if none does. */
static size_t latest_start(const struct stream *stream, const struct length *length, size_t otherwise)
{
	uint64_t count = 0;
	int64_t total_ns = 0;
	for (size_t first = stream->frame_count; first-- > 0;) {
		count += !stream->frames[first].settling;
		total_ns += stream->frames[first].settling ? 0 : stream->frames[first].interval_ns;
		if (length_is_reached(length, count, total_ns))
			return first;
	}
	return otherwise;
}

/* Window managers and programs resize a new window, and the frames before that are another job. */
static size_t after_early_changes(const struct stream *stream, size_t base, size_t first)
{
	for (size_t i = 1; i < stream->surface_count; i++) {
		size_t index = stream_index_of(stream, stream->surfaces[i].from_number + 1);
		if (index > first && index - base <= (stream->frame_count - base) / 2 &&
		    stream->frames[index - 1].end_ns - stream->frames[base].end_ns <= WINDOW_SETTLING_NS)
			first = index;
	}
	return first;
}

/*
 * Where draws are counted, they have told loading from play, and a later change of the frame time is part of
 * the play. Elsewhere the frame time is the only sign of loading that there is.
 */
static size_t frames_to_judge(const struct stream *stream, const struct length *length, size_t base)
{
	size_t end = base;
	size_t scene_end = stream->frame_count;
	if (!stream->has_draws)
		return stream->frame_count - base;
	if (length->scene_last_frame)
		scene_end = stream_index_of(stream, length->scene_last_frame + 1);
	for (int64_t ns = 0; end < scene_end && (ns < JUDGED_NS || end - base < BLOCKS); end++)
		ns += stream->frames[end].interval_ns;
	return end - base;
}

/* Terrain may stream in for a while, and frames that lack it can be faster or slower than the play's. */
static size_t after_build_up(const struct stream *stream, size_t base, size_t count)
{
	size_t middle = base + count / 2;
	double min = BUILT_UP_SHARE * work_level_of(stream, middle, base + count).vertices;
	size_t first = base;
	while (first < middle && stream->frames[first].work.vertices < min)
		first++;
	if (first == middle || work_ever_falls(stream, base, first))
		return base;
	return first;
}

static size_t after_warmup(const struct stream *stream, const struct length *length, size_t base)
{
	size_t count = frames_to_judge(stream, length, base);
	size_t first = base + steady_state_start(stream->frames + base, count);
	if (length->skips_loading && length->skipped_frames > 0 && count > 0)
		first = MAX(first, after_build_up(stream, base, count));
	return after_early_changes(stream, base, first);
}

struct frame_span frames_after_warmup(const struct stream *stream, const struct length *length, bool is_over)
{
	uint64_t warmup_frames = length->has_warmup ? length->warmup_frames : 0;
	size_t base = stream_index_of(stream, length->skipped_frames + warmup_frames + 2);
	if (length->has_warmup || base == stream->frame_count)
		return window_from(stream, base, UINT64_MAX, length);
	size_t first = after_warmup(stream, length, base);
	size_t latest = is_over && !length->lenient ? latest_start(stream, length, first) : first;
	return window_from(stream, latest >= base ? MIN(first, latest) : first, UINT64_MAX, length);
}

struct frame_span frames_between(const struct stream *stream, uint64_t first, uint64_t last)
{
	return window_from(stream, stream_index_of(stream, first), last, &(struct length){0});
}
