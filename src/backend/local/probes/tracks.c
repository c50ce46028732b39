#include "backend/local/probes/tracks.h"

#include "base/memory.h"

static const struct {
	enum series series;
	enum probe_kind probe;
	const char *name;
} counters[] = {
	{SERIES_CALLS, PROBE_CALLS, METRIC_CALLS_PER_FRAME},
	{SERIES_CALL_NS, PROBE_CALLS, METRIC_CALLS_PER_FRAME_NS},
	{SERIES_REDUNDANT, PROBE_CALLS, METRIC_CALLS_REDUNDANT_PER_FRAME},
	{SERIES_DRAWS, PROBE_CALLS, METRIC_CALLS_DRAWS_PER_FRAME},
	{SERIES_VERTICES, PROBE_CALLS, METRIC_CALLS_VERTICES_PER_FRAME},
	{SERIES_UPLOADED_BYTES, PROBE_CALLS, METRIC_CALLS_UPLOADED_PER_FRAME_BYTES},
	{SERIES_ALLOCATIONS, PROBE_ALLOCS, METRIC_ALLOC_COUNT_PER_FRAME},
	{SERIES_ALLOCATED_BYTES, PROBE_ALLOCS, METRIC_ALLOC_BYTES_PER_FRAME},
	{SERIES_LOCK_NS, PROBE_LOCKS, METRIC_LOCK_WAIT_PER_FRAME_NS},
	{SERIES_GPU_NS, PROBE_GPU, "frames/gpu_ns"},
};

void tracks_add_series(struct timeline *timeline, const struct probe_totals *probe_totals, unsigned probes)
{
	const struct measured *measured = probe_totals->measured;
	struct trace *trace = &timeline->trace;
	for (size_t c = 0; measured->stream && c < ARRAY_LENGTH(counters); c++) {
		bool is_native =
			counters[c].series == SERIES_REDUNDANT || counters[c].series == SERIES_UPLOADED_BYTES;
		if (!(probes & 1U << counters[c].probe) || (is_native && stream_is_of_page(measured->stream)))
			continue;
		uint32_t track = trace_add_track(trace, TRACK_COUNTER, TRACE_NONE,
		                                 names_add_string(&trace->names, counters[c].name));
		for (size_t i = measured->window.first; i < measured->window.end; i++) {
			const struct frame *frame = &measured->stream->frames[i];
			if (!frame->settling &&
			    (counters[c].probe != PROBE_GPU || probe_totals->series[i][SERIES_GPU_SPANS] > 0))
				track_add_value(&trace->tracks[track],
				                timeline_time_ns(timeline, frame->end_ns) -
				                        frame->interval_ns,
				                probe_totals->series[i][counters[c].series]);
		}
	}
}

static struct track *track_for(struct trace *trace, const struct profiled_thread *thread, const char *what)
{
	AUTO_FREE char *title = string_format("%s of %s %d" TRACK_OF_PROBE, what, thread->name, thread->tid);
	uint32_t track = trace_named_track(trace, TRACK_ASYNC, trace_process(trace, thread->pid),
	                                   names_add_string(&trace->names, title));
	return &trace->tracks[track];
}

void tracks_add_profile(struct timeline *timeline, const struct profile *profile)
{
	static const char *const states[] = {"running", "runnable", "blocked"};
	struct trace *trace = &timeline->trace;
	for (const struct profiled_thread *thread = profile->threads;
	     thread && thread < profile->threads + profile->thread_count; thread++) {
		if (thread->change_count <= 1)
			continue;
		struct track *track = track_for(trace, thread, "States");
		for (size_t i = 1; i < thread->change_count; i++) {
			const struct state_change *change = &thread->changes[i - 1];
			track_add_slice(
				track,
				&(struct slice){
					.start_ns = change->time_ns,
					.duration_ns = MAX(change[1].time_ns - change->time_ns, 0),
					.name = names_add_string(&trace->names, states[change->state])});
		}
	}
	for (size_t i = 0; i < profile->running.count; i++) {
		const struct stack_sample *sample = &profile->running.items[i];
		uint32_t name = names_add_string(
			&trace->names, names_text(&profile->names, profile->stacks[sample->stack].leaf));
		track_add_slice(track_for(trace, profile_find_thread(profile, sample->tid), "Samples"),
		                &(struct slice){.start_ns = sample->time_ns,
		                                .duration_ns = SLICE_INSTANT,
		                                .name = name});
	}
}
