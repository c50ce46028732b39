#include "analyze/trace/slow_frames.h"

#include "analyze/frames/frame_metrics.h"
#include "analyze/trace/slice_stats.h"
#include "base/order.h"
#include "model/trace_walk.h"

/* A slice that has less than this share of the frame's own excess explains nothing. */
#define MIN_EXCESS_SHARE 0.01
#define MIN_COVERED_SHARE 0.99

struct blaming {
	const struct trace_view *view;
	struct slow_frames *slow;
	struct order by_time; /* the order of the slow frames */
	struct spans typical;
	size_t typical_count;
	uint32_t home, track;
	bool is_of_reports;
	/* For one track. */
	struct map typical_index, culprit_index;
	int64_t *typical_ns;
	size_t typical_names;
};

static bool is_slower(const void *data, uint32_t a, uint32_t b)
{
	const struct trace_frame *frames = data;
	return frames[a].end_ns - frames[a].start_ns > frames[b].end_ns - frames[b].start_ns;
}

static bool is_earlier(const void *data, uint32_t a, uint32_t b)
{
	return ((const struct slow_frame *)data)[a].frame.number <
	       ((const struct slow_frame *)data)[b].frame.number;
}

static struct slow_frame *slow_at(const struct blaming *blaming, size_t place)
{
	return &blaming->slow->items[order_at(blaming->by_time, place)];
}

static void blame(struct blaming *blaming, uint32_t name, int64_t from_ns, int64_t to_ns)
{
	int64_t usual_ns = spans_share_ns(&blaming->typical, from_ns, to_ns, blaming->is_of_reports);
	int64_t reach_ns = blaming->is_of_reports ? from_ns + 1 : to_ns;
	if (usual_ns > 0) {
		uint32_t index = map_number(&blaming->typical_index, name);
		if (index == blaming->typical_names)
			*ARRAY_APPEND(blaming->typical_ns, blaming->typical_names) = 0;
		sum_ns(&blaming->typical_ns[index], usual_ns);
	}
	size_t place = 0;
	for (size_t high = blaming->slow->count; place < high;) {
		size_t middle = place + (high - place) / 2;
		if (slow_at(blaming, middle)->frame.end_ns <= from_ns)
			place = middle + 1;
		else
			high = middle;
	}
	for (; place < blaming->slow->count && slow_at(blaming, place)->frame.start_ns < reach_ns; place++) {
		struct slow_frame *slow = slow_at(blaming, place);
		uint32_t *index = map_slot(&blaming->culprit_index, (uint64_t)place << 32 | name);
		if (*index == MAP_ABSENT) {
			*index = (uint32_t)slow->culprit_count;
			*ARRAY_APPEND(slow->culprits, slow->culprit_count) =
				(struct culprit){.track = blaming->track, .name = name};
		}
		sum_ns(&slow->culprits[*index].self_ns,
		       (blaming->is_of_reports ? to_ns : MIN(to_ns, slow->frame.end_ns)) -
		               MAX(from_ns, slow->frame.start_ns));
	}
}

static inline void take_stretch(void *self, uint32_t slice, int64_t from_ns, int64_t to_ns)
{
	struct blaming *blaming = self;
	if (slice == TRACE_NONE) {
		if (blaming->track == blaming->home)
			blame(blaming, TRACE_NONE, from_ns, to_ns);
		return;
	}
	uint32_t name = blaming->view->trace->tracks[blaming->track].names[slice];
	if (trace_view_has_name(blaming->view, name))
		blame(blaming, name, from_ns, to_ns);
}

/* Counts the stretches before a thread's first slice and after its last as time outside all slices. */
static void blame_ends(struct blaming *blaming, const struct track *track)
{
	int64_t first_ns = blaming->view->trace->end_ns;
	int64_t last_ns = blaming->view->trace->start_ns;
	for (size_t i = 0; i < track->count; i++) {
		if (track->duration_ns[i] <= 0)
			continue;
		first_ns = MIN(first_ns, track->start_ns[i]);
		last_ns = MAX(last_ns, slice_end_ns(track, i));
	}
	blame(blaming, TRACE_NONE, blaming->view->trace->start_ns, first_ns);
	blame(blaming, TRACE_NONE, MAX(first_ns, last_ns), blaming->view->trace->end_ns);
}

static void blame_track(struct blaming *blaming, uint32_t track)
{
	blaming->track = track;
	blaming->is_of_reports =
		track_is_of_reports(blaming->view->trace, &blaming->view->trace->tracks[track]);
	track_walk_self(&blaming->view->trace->tracks[track], take_stretch, blaming);
	if (track == blaming->home)
		blame_ends(blaming, &blaming->view->trace->tracks[track]);
	for (size_t f = 0; blaming->culprit_index.count > 0 && f < blaming->slow->count; f++) {
		struct slow_frame *slow = &blaming->slow->items[f];
		for (size_t i = slow->culprit_count; i > 0 && slow->culprits[i - 1].track == track; i--) {
			uint32_t index = map_get(&blaming->typical_index, slow->culprits[i - 1].name);
			if (index != MAP_ABSENT)
				slow->culprits[i - 1].typical_ns =
					(double)blaming->typical_ns[index] / (double)blaming->typical_count;
		}
	}
	map_finish(&blaming->typical_index);
	map_finish(&blaming->culprit_index);
	blaming->typical_names = 0;
}

static double excess_ns(const struct culprit *culprit)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only for those that are counted */
	return (double)culprit->self_ns - culprit->typical_ns;
}

static int compare_culprits(const void *a, const void *b)
{
	return (excess_ns(a) < excess_ns(b)) - (excess_ns(a) > excess_ns(b));
}

static void keep_largest(struct slow_frame *slow, double typical_ns, size_t max)
{
	double min_ns = ((double)(slow->frame.end_ns - slow->frame.start_ns) - typical_ns) * MIN_EXCESS_SHARE;
	size_t kept = 0;
	if (slow->culprits)
		qsort(slow->culprits, slow->culprit_count, sizeof(*slow->culprits), compare_culprits);
	while (kept < MIN(slow->culprit_count, max) && excess_ns(&slow->culprits[kept]) > MAX(min_ns, 0))
		kept++;
	slow->culprit_count = kept;
}

/* The track of the thread that makes the frames. */
static uint32_t home_of(const struct trace_view *view)
{
	const struct trace *trace = view->trace;
	uint32_t thread = trace->tracks[view->frame_track].thread;
	if (view->has_name || thread == TRACE_NONE)
		return TRACE_NONE;
	return trace->tracks[view->frame_track].kind == TRACK_THREAD ? view->frame_track
	                                                             : trace->threads[thread].track;
}

/*
 * In a run's trace, async tracks hold what the program measured. In other traces they mostly wait, and grow
 * with any slow frame.
 */
static bool blames_async_tracks(const struct trace_view *view)
{
	for (size_t t = 0; view->frame_name && t < view->trace->track_count; t++) {
		if (view->has_track[t] && view->trace->tracks[t].kind == TRACK_THREAD)
			return false;
	}
	return true;
}

static void measure(const struct trace_view *view, struct metrics *into)
{
	AUTO_FREE struct frame *frames = memory_zeroed(view->frame_count, sizeof(*frames));
	struct frame_span window = {.end = view->frame_count, .count = view->frame_count};
	for (size_t i = 0; i < view->frame_count; i++) {
		const struct trace_frame *frame = &view->frames[i];
		frames[i] = (struct frame){.number = frame->number,
		                           .end_ns = frame->end_ns,
		                           .interval_ns = frame->end_ns - frame->start_ns,
		                           .cpu_ns = FRAME_ABSENT,
		                           .present_ns = FRAME_ABSENT};
		window.total_ns += frames[i].interval_ns;
	}
	frame_metrics_compute(&(struct stream){.frames = frames, .frame_count = window.count}, &window, into);
	metrics_remove(into, METRIC_FRAMES_WARMUP_NS);
	/* Slices with idle time between them say how long frames took, and not how fast they came. */
	int64_t span_ns = window.count ? view->frames[window.count - 1].end_ns - view->frames[0].start_ns : 0;
	if (track_is_of_frames(view->trace, &view->trace->tracks[view->frame_track]) ||
	    (double)window.total_ns >= (double)span_ns * MIN_COVERED_SHARE)
		return;
	metrics_remove(into, METRIC_FRAMES_FPS);
	metrics_remove(into, METRIC_FRAMES_LOW1_FPS);
	metrics_remove(into, METRIC_FRAMES_LOW0_1_FPS);
}

struct slow_frames slow_frames_of(const struct trace_view *view, size_t max_frames, size_t max_culprits)
{
	size_t count = view->frame_count;
	struct slow_frames slow = {.count = MIN(count, max_frames)};
	struct blaming blaming = {.view = view, .slow = &slow, .home = home_of(view)};
	AUTO_ORDER struct order order = order_find(count, is_slower, view->frames);
	AUTO_FREE bool *is_typical = memory_zeroed(count, sizeof(*is_typical));
	measure(view, &slow.metrics);
	slow.items = memory_zeroed(slow.count, sizeof(*slow.items));
	for (size_t place = 0; place < count; place++) {
		if (place < slow.count)
			slow.items[place].frame = view->frames[order_at(order, place)];
		/* The quartiles are rounded so that the worst of two or three frames is not typical. */
		is_typical[order_at(order, place)] =
			count == 1 || (place >= (count + 3) / 4 && place < count - count / 4);
	}
	for (size_t i = 0; i < count; i++) {
		if (is_typical[i])
			spans_add(&blaming.typical, view->frames[i].start_ns, view->frames[i].end_ns);
		blaming.typical_count += is_typical[i];
	}
	slow.typical_ns =
		(double)spans_overlap_ns(&blaming.typical, view->trace->start_ns, view->trace->end_ns) /
		(double)blaming.typical_count;
	AUTO_ORDER struct order by_time = order_find(slow.count, is_earlier, slow.items);
	blaming.by_time = by_time;
	bool blames_async = blames_async_tracks(view);
	for (uint32_t t = 0; t < view->trace->track_count; t++) {
		if (view->has_track[t] && (blames_async || view->trace->tracks[t].kind == TRACK_THREAD))
			blame_track(&blaming, t);
	}
	for (size_t i = 0; i < slow.count; i++)
		keep_largest(&slow.items[i], slow.typical_ns, max_culprits);
	spans_finish(&blaming.typical);
	free(blaming.typical_ns);
	return slow;
}

void slow_frames_finish(struct slow_frames *slow)
{
	for (size_t i = 0; i < slow->count; i++)
		free(slow->items[i].culprits);
	free(slow->items);
	metrics_finish(&slow->metrics);
	*slow = (struct slow_frames){0};
}
