#include "analyze/frames/work_steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "stats/summary.h"

#define BLOCK_NS (100 * MILLISECOND_NS)
/* Factors between the work before and after. */
#define LARGE_STEP 4.0
#define CLEAR_STEP 1.5
#define FAINT_STEP 1.05
#define CONSTANT_RANGE 1.01
#define NEW_WORK 1.1
#define FALLEN_WORK 1.15
/* A clear step is this many times as large as the range before it. */
#define CLEAR_RANGES 3
/* Later on, a faint step is one more thing in the scene. */
#define LATEST_FAINT_NS (12 * SECOND_NS)

enum {
	MIN_BLOCK_FRAMES = 3,
	LASTING_BLOCKS = 3, /* after a step, and before a clear one */
	CONSTANT_BLOCKS = 5,
	MAX_STEPS = 256,
	LEVEL_SAMPLES = 32,
	FALL_BLOCKS = 8,
	/* This is above the median, so that work which comes in every second frame shows in every block. */
	LEVEL_THOUSANDTHS = 700,
};

struct range {
	double low, high;
};

struct work_level work_level_of(const struct stream *stream, size_t first, size_t end)
{
	double draws[LEVEL_SAMPLES];
	double vertices[LEVEL_SAMPLES];
	/* The stride is odd, so that it meets both of two frames that alternate. */
	size_t stride = (end - first + LEVEL_SAMPLES - 1) / LEVEL_SAMPLES | 1;
	size_t count = 0;
	for (size_t i = first; i < end; i += stride, count++) {
		draws[count] = stream->frames[i].work.draws;
		vertices[count] = stream->frames[i].work.vertices;
	}
	return (struct work_level){.draws = summary_select(draws, count, LEVEL_THOUSANDTHS),
	                           .vertices = summary_select(vertices, count, LEVEL_THOUSANDTHS)};
}

bool work_ever_falls(const struct stream *stream, size_t first, size_t end)
{
	size_t block_frames = MAX((end - first) / FALL_BLOCKS, MIN_BLOCK_FRAMES);
	double max = 0;
	for (size_t from = first; from + block_frames <= end; from += block_frames) {
		double vertices = work_level_of(stream, from, from + block_frames).vertices;
		if (vertices * FALLEN_WORK < max)
			return true;
		max = fmax(max, vertices);
	}
	return false;
}

static struct range range_of(const struct work_block *blocks, size_t count, bool of_draws)
{
	struct range range = {.low = INFINITY, .high = -INFINITY};
	for (size_t i = 0; i < count; i++) {
		double value = work_logarithm(of_draws ? blocks[i].level.draws : blocks[i].level.vertices);
		range.low = fmin(range.low, value);
		range.high = fmax(range.high, value);
	}
	return range;
}

static double gap_between(struct range old, struct range new)
{
	return fmax(new.low - old.high, old.low - new.high);
}

static bool is_near(const struct work_block *blocks, size_t count, struct work_level level, bool of_draws)
{
	struct range range = range_of(blocks, count, of_draws);
	struct range point = range_of(&(struct work_block){.level = level}, 1, of_draws);
	return gap_between(range, point) <= range.high - range.low;
}

bool work_wanders_near(const struct stream *stream, size_t first, size_t end, struct work_level level)
{
	struct work_block blocks[FALL_BLOCKS];
	size_t block_frames = (end - first) / FALL_BLOCKS;
	if (block_frames < MIN_BLOCK_FRAMES || !work_ever_falls(stream, first, end))
		return false;
	for (size_t i = 0; i < FALL_BLOCKS; i++)
		blocks[i].level =
			work_level_of(stream, first + i * block_frames, first + (i + 1) * block_frames);
	return is_near(blocks, FALL_BLOCKS, level, true) && is_near(blocks, FALL_BLOCKS, level, false);
}

/*
 * The widest gap that is left when one of the first `before` blocks is left out. A game may draw its level
 * once in the middle of its loading screen. The last few stay, as they show the level that the step leaves.
 */
static double gap_without_one(const struct work_block *blocks, size_t before, struct range new, bool of_draws)
{
	double widest = -INFINITY;
	for (size_t odd = 0; odd + LASTING_BLOCKS < before; odd++) {
		struct range earlier = range_of(blocks, odd, of_draws);
		struct range later = range_of(blocks + odd + 1, before - odd - 1, of_draws);
		struct range old = {.low = fmin(earlier.low, later.low),
		                    .high = fmax(earlier.high, later.high)};
		widest = fmax(widest, gap_between(old, new));
	}
	return widest;
}

/*
 * Whether draws or vertices step before the last `after` blocks. work_steps.h draws the kinds of step. Work
 * that wanders within its earlier range has none, and nor has a burst shorter than those blocks.
 */
static bool has_step(const struct step_finder *finder, size_t after, bool of_draws, enum step_kind *kind)
{
	size_t before = finder->block_count - after;
	struct range old = range_of(finder->blocks, before, of_draws);
	struct range new = range_of(finder->blocks + before, after, of_draws);
	double gap = gap_between(old, new);
	double width = old.high - old.low;
	if (gap >= log(LARGE_STEP)) {
		*kind = STEP_CLEAR;
		return true;
	}
	if (after < LASTING_BLOCKS || before < LASTING_BLOCKS)
		return false;
	if ((gap >= log(CLEAR_STEP) && gap >= CLEAR_RANGES * width) ||
	    gap_without_one(finder->blocks, before, new, of_draws) >= log(LARGE_STEP)) {
		*kind = STEP_CLEAR;
		return true;
	}
	bool was_constant = width <= log(CONSTANT_RANGE) && before >= CONSTANT_BLOCKS;
	bool is_early = finder->seen_ns <= LATEST_FAINT_NS;
	return gap >= log(FAINT_STEP) && was_constant && is_early;
}

/* The split of two neighbouring blocks that leaves the fewest frames on the wrong side. */
static size_t place_step(const struct stream *stream, const struct work_block *old,
                         const struct work_block *new)
{
	size_t best = old->first + 1;
	long score = 0;
	long best_score = 0;
	for (size_t i = old->first + 1; i + 1 < new->end; i++) {
		struct work_level level = work_level_of_frame(&stream->frames[i]);
		bool is_like_old =
			work_level_distance(level, old->level) < work_level_distance(level, new->level);
		score += is_like_old ? 1 : -1;
		if (score > best_score) {
			best_score = score;
			best = i + 1;
		}
	}
	return best;
}

static void add_step(struct step_finder *finder, size_t index, enum step_kind kind)
{
	bool is_later = finder->step_count == 0 || index > finder->steps[finder->step_count - 1].index;
	if (is_later && index > 0 && finder->step_count < MAX_STEPS)
		*ARRAY_APPEND(finder->steps, finder->step_count) =
			(struct step){.index = index, .kind = kind};
	finder->new_work_ns = finder->seen_ns;
}

static void look_for_step(struct step_finder *finder, const struct stream *stream, size_t after)
{
	enum step_kind kind = STEP_FAINT;
	if (finder->block_count <= after)
		return;
	bool draws_step = has_step(finder, after, true, &kind);
	bool vertices_step = has_step(finder, after, false, &kind);
	if (!draws_step && !vertices_step)
		return;
	const struct work_block *new = &finder->blocks[finder->block_count - after];
	add_step(finder, place_step(stream, new - 1, new), kind);
	memmove(finder->blocks, new, after * sizeof(*new));
	finder->block_count = after;
}

/* Returns whether the range had to grow. */
static bool widen(double value, double *min, double *max)
{
	bool is_new = work_logarithm(value) > work_logarithm(*max) + log(NEW_WORK) ||
	              work_logarithm(value) < work_logarithm(*min) - log(NEW_WORK);
	if (is_new) {
		*min = fmin(*min, value);
		*max = fmax(*max, value);
	}
	return is_new;
}

static void close_block(struct step_finder *finder, const struct stream *stream)
{
	struct work_level level = work_level_of(stream, finder->block_first, finder->next);
	if (finder->block_count == WORK_BLOCKS_KEPT)
		memmove(finder->blocks, finder->blocks + 1, --finder->block_count * sizeof(*finder->blocks));
	finder->blocks[finder->block_count++] =
		(struct work_block){.first = finder->block_first, .end = finder->next, .level = level};
	finder->block_first = finder->next;
	finder->block_ns = 0;
	size_t known_steps = finder->step_count;
	look_for_step(finder, stream, LASTING_BLOCKS);
	if (finder->block_count == 1 || finder->step_count > known_steps)
		finder->min = finder->max = level;
	if (widen(level.draws, &finder->min.draws, &finder->max.draws))
		finder->new_work_ns = finder->seen_ns;
	if (widen(level.vertices, &finder->min.vertices, &finder->max.vertices))
		finder->new_work_ns = finder->seen_ns;
}

static bool is_in_other_window(const struct stream *stream, const struct frame *frame)
{
	if (!frame->is_new_window)
		return false;
	const struct surface *before = stream_surface_at(stream, frame->number - 1);
	const struct surface *after = stream_surface_at(stream, frame->number);
	return before->width != after->width || before->height != after->height;
}

void step_finder_update(struct step_finder *finder, const struct stream *stream)
{
	while (finder->next < stream->frame_count) {
		const struct frame *frame = &stream->frames[finder->next];
		/* A new window's description comes after its first frame, and so may not be here yet. */
		if (frame->is_new_window && finder->next + 1 == stream->frame_count)
			return;
		if (is_in_other_window(stream, frame)) {
			add_step(finder, finder->next, STEP_WINDOW);
			finder->block_count = 0;
			finder->block_first = finder->next;
			finder->block_ns = 0;
		}
		finder->next++;
		finder->block_ns += frame->interval_ns;
		finder->seen_ns += frame->interval_ns;
		if (finder->block_ns >= BLOCK_NS && finder->next - finder->block_first >= MIN_BLOCK_FRAMES)
			close_block(finder, stream);
	}
}

void step_finder_end(struct step_finder *finder, const struct stream *stream)
{
	if (finder->next - finder->block_first >= MIN_BLOCK_FRAMES)
		close_block(finder, stream);
	for (size_t after = LASTING_BLOCKS - 1; after > 0; after--)
		look_for_step(finder, stream, after);
}

bool step_finder_is_unsure(const struct step_finder *finder, const struct stream *stream)
{
	size_t count = stream->frame_count;
	if (count < MIN_BLOCK_FRAMES)
		return false;
	size_t first = 0;
	if (finder->block_count > 0)
		first = finder->blocks[finder->block_count - MIN(finder->block_count, LASTING_BLOCKS)].first;
	if (finder->step_count > 0)
		first = MAX(first, finder->steps[finder->step_count - 1].index);
	struct work_level earlier = work_level_of(stream, first, MIN(first + MIN_BLOCK_FRAMES, count));
	struct work_level latest = work_level_of(stream, count - MIN_BLOCK_FRAMES, count);
	return work_level_distance(earlier, latest) >= log(LARGE_STEP);
}

void step_finder_finish(struct step_finder *finder)
{
	free(finder->steps);
	*finder = (struct step_finder){0};
}
