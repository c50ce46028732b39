#include "analyze/trace/slice_stats.h"

#include "base/values.h"
#include "model/trace_walk.h"
#include "stats/summary.h"

struct counting {
	const struct trace_view *view;
	const struct track *track;
	struct name_stats *by_name;
	bool is_of_reports;
};

static inline void add_self(void *self, uint32_t slice, int64_t from_ns, int64_t to_ns)
{
	const struct counting *counting = self;
	const struct trace_view *view = counting->view;
	if (slice == TRACE_NONE)
		return;
	struct name_stats *stats = &counting->by_name[counting->track->names[slice]];
	if (trace_view_has_time(view, counting->track->start_ns[slice]))
		sum_ns(&stats->self_ns, to_ns - from_ns);
	if (view->frame_count > 0)
		sum_ns(&stats->self_in_frames_ns,
		       spans_share_ns(&view->in_frames, from_ns, to_ns, counting->is_of_reports));
}

static void count_track(const struct trace_view *view, const struct track *track, struct name_stats *by_name)
{
	bool is_of_reports = track_is_of_reports(view->trace, track);
	for (size_t i = 0; i < track->count; i++) {
		struct name_stats *stats = &by_name[track->names[i]];
		int64_t start_ns = track->start_ns[i];
		int64_t duration_ns = track->duration_ns[i];
		if (view->frame_count > 0 && duration_ns != SLICE_UNCLOSED) {
			stats->count_in_frames += spans_contain(&view->in_frames, start_ns);
			sum_ns(&stats->total_in_frames_ns,
			       spans_share_ns(&view->in_frames, start_ns, start_ns + MAX(duration_ns, 0),
			                      is_of_reports));
		}
		if (!trace_view_has_time(view, start_ns))
			continue;
		if (duration_ns < 0) {
			if (duration_ns == SLICE_INSTANT)
				stats->instants++;
			else
				stats->unclosed++;
			continue;
		}
		stats->count++;
		sum_ns(&stats->total_ns, duration_ns);
		stats->max_ns = MAX(stats->max_ns, duration_ns);
	}
	struct counting counting = {
		.view = view, .track = track, .by_name = by_name, .is_of_reports = is_of_reports};
	track_walk_self(track, add_self, &counting);
}

static void find_percentiles(const struct trace_view *view, struct name_stats *by_name, size_t name_count)
{
	AUTO_FREE size_t *ends = memory_zeroed(name_count, sizeof(*ends));
	size_t total = 0;
	for (size_t name = 0; name < name_count; name++) {
		ends[name] = total;
		total += by_name[name].count;
	}
	AUTO_VALUES struct values durations = values_create(total);
	for (size_t t = 0; t < view->trace->track_count; t++) {
		const struct track *track = &view->trace->tracks[t];
		for (size_t i = 0; view->has_track[t] && track->names && i < track->count; i++) {
			if (track->duration_ns[i] >= 0 && trace_view_has_time(view, track->start_ns[i]))
				durations.items[ends[track->names[i]]++] = (double)track->duration_ns[i];
		}
	}
	for (uint32_t name = 0; name < name_count; name++) {
		struct name_stats *stats = &by_name[name];
		if (stats->count == 0 || !trace_view_has_name(view, name))
			continue;
		double *own = durations.items + ends[name] - stats->count;
		stats->median_ns = (int64_t)summary_select(own, stats->count, 500);
		stats->p95_ns = (int64_t)summary_select(own, stats->count, 950);
	}
}

struct slice_stats slice_stats_of(const struct trace_view *view)
{
	const struct trace *trace = view->trace;
	size_t name_count = names_count(&trace->names);
	struct slice_stats stats = {.items = memory_zeroed(name_count, sizeof(*stats.items))};
	for (size_t t = 0; t < trace->track_count; t++) {
		if (view->has_track[t] && trace->tracks[t].names)
			count_track(view, &trace->tracks[t], stats.items);
	}
	find_percentiles(view, stats.items, name_count);
	for (uint32_t name = 0; name < name_count; name++) {
		struct name_stats row = stats.items[name];
		row.name = name;
		if (trace_view_has_name(view, name) &&
		    (row.count + row.instants + row.unclosed > 0 || row.total_in_frames_ns > 0))
			stats.items[stats.count++] = row;
	}
	return stats;
}
