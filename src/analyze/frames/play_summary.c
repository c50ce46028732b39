#include "analyze/frames/play_summary.h"

#include <math.h>

#include "analyze/frames/work_steps.h"
#include "base/memory.h"
#include "stats/summary.h"

/* Work that varies by less says nothing about what it follows. */
#define MIN_MISMATCH 0.02
#define CLEARLY_NEARER 0.6

enum {
	MIN_COMMON_POINTS = 10
};

static bool is_of_loading(const struct segments *segments, uint64_t number)
{
	for (size_t i = 0; i < segments->count; i++) {
		if (number <= segments->items[i].last_frame)
			return segments->items[i].kind == SEGMENT_LOADING;
	}
	return false;
}

static void add_frame(const struct turn_record *record, const struct frame *frame, struct frame_sum *sum)
{
	int64_t ns = frame->interval_ns;
	if (record->delay_ns > 0)
		ns -= record->delay_ns;
	else if (record->sums_busy_time && frame->cpu_ns != FRAME_ABSENT)
		ns = frame->cpu_ns;
	else if (record->sums_busy_time)
		ns -= MAX(frame->present_ns, 0);
	frame_sum_add(sum, (struct frame_sum){.frames = 1, .ns = (double)ns});
}

/* Sums the measured frames beside a turn, as far to each side as the turn is long. */
static struct frame_sum measured_beside(const struct turn_record *record, size_t first, size_t end)
{
	const struct frame_span *window = record->window;
	struct frame_sum sum = {0};
	size_t reach = end - first;
	for (size_t i = first - MIN(reach, first - window->first); i < MIN(end + reach, window->end); i++) {
		const struct frame *frame = &record->stream->frames[i];
		if (!frame->settling && (i < first || i >= end))
			add_frame(record, frame, &sum);
	}
	return sum;
}

struct turn_sums turn_sums_of(const struct turn_record *record)
{
	const struct stream *stream = record->stream;
	const struct turn *turns = record->turns;
	struct turn_sums sums = {0};
	/* The first turn is the launch. */
	for (size_t turn = 1; turn < record->kind_count && turn <= record->turn_count; turn++) {
		enum turn_kind kind = record->kinds[turn];
		size_t first =
			MAX(stream_index_of(stream, turns[turn - 1].last_number + 1), record->window->first);
		size_t end = record->window->end;
		if (turn < record->turn_count)
			end = MIN(stream_index_of(stream, turns[turn].last_number + 1), end);
		if (kind != TURN_USUAL && first < end) {
			sums.beside[kind] = measured_beside(record, first, end);
			first += (end - first) / 3;
		}
		for (size_t i = first; i < end; i++) {
			const struct frame *frame = &stream->frames[i];
			bool is_discarded = kind == TURN_USUAL && frame->settling;
			if (frame->settling && is_of_loading(record->segments, frame->number))
				continue;
			add_frame(record, frame, is_discarded ? &sums.discarded : &sums.settled[kind]);
			uint64_t place = frame->number - turns[turn - 1].last_number - 1;
			if (kind == TURN_USUAL)
				add_frame(record, frame, &sums.by_place[MIN(place, PROFILED_FRAMES - 1)]);
		}
	}
	return sums;
}

struct play_slices play_slices_of(const struct stream *stream, const struct frame_span *window,
                                  bool by_frames)
{
	struct play_slices slices = {0};
	double whole = by_frames ? (double)(window->end - window->first)
	                         : (double)(window->total_ns + window->discarded_ns);
	double passed = 0;
	for (size_t i = window->first; i < window->end && whole > 0; i++) {
		double interval_ns = (double)stream->frames[i].interval_ns;
		size_t slice = MIN((size_t)(passed / whole * PLAY_SLICES), PLAY_SLICES - 1);
		frame_sum_add(&slices.items[slice], (struct frame_sum){.frames = 1, .ns = interval_ns});
		passed += by_frames ? 1 : interval_ns;
	}
	return slices;
}

void work_profile_of(const struct stream *stream, size_t first, struct work_profile *profile)
{
	size_t frames = stream->frame_count - MIN(first, stream->frame_count);
	double time_ns = 0;
	profile->count = MIN(frames, PROFILE_POINTS);
	for (size_t point = 0; point < profile->count; point++) {
		size_t from = first + point * frames / profile->count;
		size_t end = first + (point + 1) * frames / profile->count;
		struct work_level level = work_level_of(stream, from, end);
		profile->points[point] =
			(struct work_point){.frame = (double)(from - first),
		                            .time_ns = time_ns,
		                            .work = work_logarithm(level.draws + level.vertices)};
		for (size_t i = from; i < end; i++)
			time_ns += (double)stream->frames[i].interval_ns;
	}
}

static double place_of(const struct work_point *point, bool by_frames)
{
	return by_frames ? point->frame : point->time_ns;
}

/* The standard deviation of the difference in work at like places; NaN if they share too few. */
static double mismatch_of(const struct work_profile *a, const struct work_profile *b, bool by_frames)
{
	double differences[PROFILE_POINTS];
	size_t count = 0;
	size_t other = 0;
	for (size_t i = 0; i < a->count; i++) {
		double place = place_of(&a->points[i], by_frames);
		while (other + 1 < b->count && place_of(&b->points[other + 1], by_frames) <= place)
			other++;
		if (other + 1 >= b->count)
			break;
		differences[count++] = a->points[i].work - b->points[other].work;
	}
	return count >= MIN_COMMON_POINTS ? summary_deviation(differences, count) : NAN;
}

/*
 * Two runs follow their frames if their work differs at equal times, and agrees clearly better at equal frame
 * numbers. That accepts a timedemo. It rejects a game that follows the clock, and constant work, which agrees
 * either way.
 */
bool work_profiles_follow_frames(const struct work_profile *a, const struct work_profile *b)
{
	double by_time = mismatch_of(a, b, false);
	return by_time >= MIN_MISMATCH && mismatch_of(a, b, true) <= CLEARLY_NEARER * by_time;
}
