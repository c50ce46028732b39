/* Finds a trace's frames: those of a framelab run, or those that slices or instants of one name mark. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/trace/trace_view.h"
#include "base/memory.h"
#include "base/order.h"

enum {
	FIRST_NUMBER_OF_RUN = 2,
	SUGGESTIONS = 4
};

/* What programs and their tracers call a frame. */
static const char *const usual_names[] = {"frame", "Frame", "FRAME", "FrameMark", "Choreographer#doFrame"};
/* Where a trace is read with its details, these keep their ids. */
#define NUMBERED_FRAMES "^Choreographer#doFrame -?[0-9]+$"

/* Returns a flag for each name, of which only that name's is set; or NULL if the trace lacks the name. */
static bool *only_name(const struct trace *trace, const char *name)
{
	uint32_t number = names_find(&trace->names, name);
	if (number == MAP_ABSENT)
		return NULL;
	bool *is_it = memory_zeroed(names_count(&trace->names), sizeof(*is_it));
	is_it[number] = true;
	return is_it;
}

static bool is_mark(const struct track *track, size_t slice, const bool *names)
{
	return names[track->names[slice]] && track->duration_ns[slice] != SLICE_UNCLOSED;
}

/* Returns the track with the most marks. It prefers the view's tracks, if any of those has a mark. */
static uint32_t busiest_track(const struct trace_view *view, const bool *names)
{
	uint32_t best = TRACE_NONE;
	uint64_t best_rank = 0;
	for (uint32_t t = 0; names && t < view->trace->track_count; t++) {
		const struct track *track = &view->trace->tracks[t];
		uint64_t count = 0;
		for (size_t i = 0; track->names && i < track->count; i++)
			count += is_mark(track, i, names);
		uint64_t rank = count ? (uint64_t)view->has_track[t] << 32 | count : 0;
		best = rank > best_rank ? t : best;
		best_rank = MAX(best_rank, rank);
	}
	return best;
}

static bool is_wanted(const struct trace_view *view, const struct trace_query *query,
                      const struct trace_frame *frame)
{
	bool is_in_range = !query->frames.first ||
	                   (frame->number >= query->frames.first && frame->number <= query->frames.last);
	return is_in_range && frame->start_ns >= view->from_ns && frame->end_ns <= view->to_ns;
}

static bool starts_earlier(const void *starts_ns, uint32_t a, uint32_t b)
{
	return ((const int64_t *)starts_ns)[a] < ((const int64_t *)starts_ns)[b];
}

/* Returns the last frame's number. */
static uint64_t add_frames_of_run(struct trace_view *view, const struct trace_query *query,
                                  const struct track *track)
{
	AUTO_ORDER struct order order = order_find(track->count, starts_earlier, track->start_ns);
	AUTO_FREE bool *measured = only_name(view->trace, NAME_OF_FRAME);
	bool takes_all = query->frames.first || busiest_track(view, measured) == TRACE_NONE;
	int64_t last_end_ns = INT64_MIN;
	for (size_t place = 0; place < track->count; place++) {
		uint32_t i = order_at(order, place);
		struct trace_frame frame = {.number = place + FIRST_NUMBER_OF_RUN,
		                            .start_ns = track->start_ns[i],
		                            .end_ns = slice_end_ns(track, i)};
		if (track->duration_ns[i] < 0 || frame.start_ns < last_end_ns)
			continue;
		if (!takes_all && !measured[track->names[i]])
			continue;
		last_end_ns = frame.end_ns;
		if (is_wanted(view, query, &frame))
			trace_view_add_frame(view, frame);
	}
	return track->count + FIRST_NUMBER_OF_RUN - 1;
}

static uint64_t add_marked_frames(struct trace_view *view, const struct trace_query *query,
                                  const struct track *track, const bool *names)
{
	AUTO_ORDER struct order order = order_find(track->count, starts_earlier, track->start_ns);
	AUTO_FREE struct trace_frame *marks = NULL;
	size_t count = 0;
	view->is_start_to_start = query->start_to_start;
	for (size_t place = 0; place < track->count; place++) {
		uint32_t i = order_at(order, place);
		int64_t last_end_ns = count ? marks[count - 1].end_ns : INT64_MIN;
		/* A function that calls itself makes one frame. */
		bool is_inside = !slice_is_root(track, i) && track->start_ns[i] < last_end_ns &&
		                 slice_end_ns(track, i) <= last_end_ns;
		if (!is_mark(track, i, names) || is_inside)
			continue;
		view->is_start_to_start = view->is_start_to_start || track->duration_ns[i] == SLICE_INSTANT ||
		                          track->start_ns[i] < last_end_ns;
		struct trace_frame mark = {.number = count + 1,
		                           .start_ns = track->start_ns[i],
		                           .end_ns = slice_end_ns(track, i)};
		*ARRAY_APPEND(marks, count) = mark;
	}
	if (count > 0 && view->is_start_to_start)
		count--;
	for (size_t i = 0; i < count; i++) {
		marks[i].end_ns = view->is_start_to_start ? marks[i + 1].start_ns : marks[i].end_ns;
		if (is_wanted(view, query, &marks[i]))
			trace_view_add_frame(view, marks[i]);
	}
	return count;
}

static bool sounds_like_frame(const char *name)
{
	return strcasestr(name, "frame") || strcasestr(name, "swap") || strcasestr(name, "present") ||
	       strcasestr(name, "tick");
}

static bool suggest(const struct trace *trace, const char *wanted, struct error *error)
{
	size_t name_count = names_count(&trace->names);
	AUTO_FREE uint64_t *counts = memory_zeroed(name_count, sizeof(*counts));
	struct text list = {0};
	for (size_t t = 0; t < trace->track_count; t++) {
		for (size_t i = 0; trace->tracks[t].names && i < trace->tracks[t].count; i++)
			counts[trace->tracks[t].names[i]]++;
	}
	for (uint32_t i = 0; i < name_count; i++) {
		const char *name = trace_name(trace, i);
		bool is_like = wanted ? strcasestr(name, wanted) || string_closest(wanted, &name, 1)
		                      : sounds_like_frame(name);
		counts[i] = is_like && counts[i] > 1 ? counts[i] : 0;
	}
	for (size_t listed = 0; listed < SUGGESTIONS; listed++) {
		uint32_t best = 0;
		for (uint32_t i = 1; i < name_count; i++)
			best = counts[i] > counts[best] ? i : best;
		if (best)
			text_printf(&list, "%s\"%.80s\" (%" PRIu64 ")", listed ? ", " : ", such as ",
			            trace_name(trace, best), counts[best]);
		counts[best] = 0;
	}
	error_hint(error, "give --frame a slice or instant that comes once a frame%s", text_string(&list));
	text_finish(&list);
	return false;
}

bool trace_view_lacks_frames(const struct trace *trace, struct error *error)
{
	error_set(error, ERROR_INPUT, "the trace has no frame marks");
	return suggest(trace, NULL, error);
}

/* Takes the names, and gives them back in *chosen if a track has such marks. */
static bool try_marks(struct trace_view *view, bool *names, bool **chosen)
{
	view->frame_track = busiest_track(view, names);
	if (view->frame_track == TRACE_NONE) {
		free(names);
		return false;
	}
	const struct track *track = &view->trace->tracks[view->frame_track];
	for (size_t i = 0; !view->frame_name && i < track->count; i++)
		view->frame_name = is_mark(track, i, names) ? track->names[i] : 0;
	*chosen = names;
	return true;
}

static bool differ_in_numbers_alone(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "0123456789");
		b += strspn(b, "0123456789");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

/* A bare word that is part of BeginFrame and of EndFrame would count each frame twice. */
static bool check_one_kind(const struct trace_view *view, const char *wanted, const bool *names,
                           struct error *error)
{
	const struct track *track = &view->trace->tracks[view->frame_track];
	const char *first = trace_name(view->trace, view->frame_name);
	for (size_t i = 0; !strpbrk(wanted, "|[(*+?\\") && i < track->count; i++) {
		const char *name = trace_name(view->trace, track->names[i]);
		if (is_mark(track, i, names) && !differ_in_numbers_alone(first, name)) {
			error_set(error, ERROR_INPUT, "--frame \"%s\" matches both \"%s\" and \"%s\"", wanted,
			          first, name);
			return suggest(view->trace, wanted, error);
		}
	}
	return true;
}

static bool choose_asked_marks(struct trace_view *view, const char *wanted, bool **names, struct error *error)
{
	if (try_marks(view, only_name(view->trace, wanted), names))
		return true;
	bool *matches = trace_match_names(view->trace, wanted, error);
	if (!matches)
		return error_add_context(error, "--frame");
	matches[0] = false;
	if (try_marks(view, matches, names))
		return check_one_kind(view, wanted, *names, error);
	error_set(error, ERROR_INPUT, "no closed slice or instant is called \"%s\", or matches it", wanted);
	return suggest(view->trace, wanted, error);
}

static void choose_usual_marks(struct trace_view *view, bool **names)
{
	const struct trace *trace = view->trace;
	struct error ignored;
	for (uint32_t t = 0; t < trace->track_count; t++) {
		bool is_of_run = track_is_of_frames(trace, &trace->tracks[t]) &&
		                 string_equal(trace_name(trace, trace->tracks[t].name), TRACK_OF_FRAMES);
		if (!is_of_run)
			continue;
		if (view->frame_track == TRACE_NONE ||
		    view->has_track[t] > view->has_track[view->frame_track])
			view->frame_track = t;
	}
	for (size_t i = 0; view->frame_track == TRACE_NONE && i < ARRAY_LENGTH(usual_names); i++)
		try_marks(view, only_name(trace, usual_names[i]), names);
	if (view->frame_track == TRACE_NONE && trace->keeps_details)
		try_marks(view, trace_match_names(trace, NUMBERED_FRAMES, &ignored), names);
}

bool trace_view_find_frames(struct trace_view *view, const struct trace_query *query, struct error *error)
{
	AUTO_FREE bool *names = NULL;
	if (!query->frame_name)
		choose_usual_marks(view, &names);
	else if (!choose_asked_marks(view, query->frame_name, &names, error))
		return false;
	if (view->frame_track == TRACE_NONE) {
		if (query->frames.first)
			return trace_view_lacks_frames(view->trace, error);
		return true;
	}
	const struct track *track = &view->trace->tracks[view->frame_track];
	uint64_t last = 0;
	if (names)
		last = add_marked_frames(view, query, track, names);
	else
		last = add_frames_of_run(view, query, track);
	if (!query->frames.first)
		return true;
	if (view->frame_count == 0)
		return error_set(error, ERROR_INPUT,
		                 "--frames: no frame is in that range; the last is %" PRIu64, last);
	view->from_ns = view->frames[0].start_ns;
	view->to_ns = view->frames[view->frame_count - 1].end_ns;
	return true;
}
