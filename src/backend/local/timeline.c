#include "backend/local/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "analyze/trace/trace_metrics.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/search.h"
#include "base/words.h"
#include "host/procfs.h"
#include "process/installation.h"

static void note_clock(struct trace *trace, enum trace_clock clock, clockid_t id)
{
	struct timespec now;
	clock_gettime(id, &now);
	trace_set_clock(trace, clock, now.tv_sec * SECOND_NS + now.tv_nsec - monotonic_ns());
}

bool timeline_begin(struct timeline *timeline, struct strings *environment, struct error *error)
{
	struct trace *trace = &timeline->trace;
	struct error why;
	trace->clock = TRACE_CLOCK_MONOTONIC;
	trace_set_clock(trace, TRACE_CLOCK_MONOTONIC, 0);
	note_clock(trace, TRACE_CLOCK_REALTIME, CLOCK_REALTIME);
	note_clock(trace, TRACE_CLOCK_BOOTTIME, CLOCK_BOOTTIME);
	timeline->markers.trace = trace;
	timeline->markers.shares_threads = true;
	timeline->present_name = names_add_string(&trace->names, NAME_OF_PRESENT);
	event_reader_init(&timeline->events, &timeline->program->channel.wire->events, trace);
	if (!(timeline->program->options->probes & 1U << PROBE_MARKERS))
		return true;
	if (!tracefs_init(&timeline->tracefs, &why)) {
		timeline->marker_problem = memory_zeroed(1, sizeof(why));
		*timeline->marker_problem = why;
		return true;
	}
	AUTO_FREE char *marker = path_join(timeline->tracefs.instance, "trace_marker");
	environment_set(environment, WIRE_MARKER_VARIABLE, marker);
	return installation_preload(environment, "libframelab-markers.so", error);
}

static void take_marker(void *self, const char *line, size_t length)
{
	struct timeline *timeline = self;
	AUTO_FREE char *redacted = redact_quote(line);
	markers_add_line(&timeline->markers, redacted, strlen(redacted));
}

void timeline_collect(struct timeline *timeline)
{
	event_reader_drain(&timeline->events);
	tracefs_read(&timeline->tracefs, take_marker, timeline);
}

void timeline_add_present(struct timeline *timeline, const struct stream *stream, int32_t tid,
                          const struct frame *frame)
{
	struct trace *trace = &timeline->trace;
	uint32_t thread = *map_slot(&timeline->presenters, stream->id) =
		trace_thread(trace, stream->pid, tid);
	/* A page's present is no call, but the rest of its frame. */
	if (stream_is_of_page(stream) || frame->present_ns == FRAME_ABSENT ||
	    frame->present_ns > frame->end_ns)
		return;
	uint32_t index = trace_thread_track(trace, thread);
	struct track *track = &trace->tracks[index];
	struct slice slice = {.start_ns = frame->end_ns - frame->present_ns,
	                      .duration_ns = frame->present_ns,
	                      .name = timeline->present_name};
	/* One call can present to several windows. */
	if (track->count == 0 || track->start_ns[track->count - 1] != slice.start_ns)
		track_add_slice(track, &slice);
}

void timeline_add_pause(struct timeline *timeline, int64_t begin_ns, int64_t end_ns)
{
	*ARRAY_APPEND(timeline->pauses, timeline->pause_count) =
		(struct pause){.begin_ns = begin_ns, .end_ns = end_ns};
}

static int compare_pauses(const void *a, const void *b)
{
	int64_t left = ((const struct pause *)a)->begin_ns;
	int64_t right = ((const struct pause *)b)->begin_ns;
	return (left > right) - (left < right);
}

int64_t timeline_time_ns(const struct timeline *timeline, int64_t monotonic_ns)
{
	size_t begun = COUNT_UP_TO(timeline->pauses, timeline->pause_count, begin_ns, monotonic_ns);
	if (begun == 0)
		return monotonic_ns;
	const struct pause *last = &timeline->pauses[begun - 1];
	return monotonic_ns - last->earlier_ns - (MIN(monotonic_ns, last->end_ns) - last->begin_ns);
}

static void close_up_track(const struct timeline *timeline, struct track *track, bool keeps_durations)
{
	for (size_t i = 0; i < track->count; i++) {
		int64_t duration_ns = track->duration_ns ? track->duration_ns[i] : 0;
		int64_t end_ns = timeline_time_ns(timeline, track->start_ns[i] + MAX(duration_ns, 0));
		track->start_ns[i] = timeline_time_ns(timeline, track->start_ns[i]);
		if (duration_ns > 0 && !keeps_durations)
			track->duration_ns[i] = end_ns - track->start_ns[i];
	}
	for (size_t i = 0; i < track->end_count; i++)
		track->ends[i].time_ns = timeline_time_ns(timeline, track->ends[i].time_ns);
}

/* A scope around the present would otherwise hold the other arm's whole turn. */
static void take_pauses_out(struct timeline *timeline)
{
	if (timeline->pause_count == 0)
		return;
	qsort(timeline->pauses, timeline->pause_count, sizeof(*timeline->pauses), compare_pauses);
	for (struct pause *pause = timeline->pauses + 1; pause < timeline->pauses + timeline->pause_count;
	     pause++) {
		pause->begin_ns = MAX(pause->begin_ns, pause[-1].end_ns);
		pause->end_ns = MAX(pause->end_ns, pause->begin_ns);
		pause->earlier_ns = pause[-1].earlier_ns + pause[-1].end_ns - pause[-1].begin_ns;
	}
	for (uint32_t i = 0; i < timeline->trace.track_count; i++)
		close_up_track(timeline, &timeline->trace.tracks[i],
		               track_is_of_reports(&timeline->trace, &timeline->trace.tracks[i]));
}

static void add_frames(struct timeline *timeline, const struct recording *recording,
                       const struct stream *stream)
{
	struct trace *trace = &timeline->trace;
	bool is_chosen = stream->id == recording->stream_id;
	AUTO_FREE char *title = is_chosen ? string_copy(TRACK_OF_FRAMES)
	                                  : string_format(TRACK_OF_OTHER_FRAMES "%u", stream->id);
	uint32_t index = trace_add_track(trace, TRACK_ASYNC, trace_process(trace, stream->pid),
	                                 names_add_string(&trace->names, title));
	uint32_t measured = names_add_string(&trace->names, NAME_OF_FRAME);
	uint32_t unmeasured = names_add_string(&trace->names, NAME_OF_UNMEASURED_FRAME);
	struct track *track = &trace->tracks[index];
	int64_t last_end_ns = 0;
	track->thread = map_get(&timeline->presenters, stream->id);
	for (size_t i = 0; i < stream->frame_count; i++) {
		const struct frame *frame = &stream->frames[i];
		int64_t end_ns = MAX(timeline_time_ns(timeline, frame->end_ns), last_end_ns);
		bool follows_last = i > 0 && frame[-1].number + 1 == frame->number;
		int64_t start_ns = last_end_ns;
		if (!follows_last)
			start_ns = MAX(end_ns - frame->interval_ns, last_end_ns);
		bool is_in_span = i >= recording->window.first && i < recording->window.end;
		bool counts = is_chosen && is_in_span && !frame->settling;
		track_add_slice(track, &(struct slice){.start_ns = start_ns,
		                                       .duration_ns = end_ns - start_ns,
		                                       .name = counts ? measured : unmeasured});
		last_end_ns = end_ns;
	}
}

static void judge_losses(struct timeline *timeline)
{
	const struct event_reader *events = &timeline->events;
	uint64_t lost = events->shared->lost + events->dropped;
	uint64_t gaps = timeline->trace.omissions[OMITTED_LOST_BY_TRACER];
	enum severity severity =
		metric_is_of_trace(timeline->program->options->metric) ? SEVERITY_INVALID : SEVERITY_NOTE;
	AUTO_FREE char *what = NULL;
	if (events->saw_nonsense)
		what = string_copy("The program wrote over its events");
	else if (lost)
		what = string_format("%s did not reach the trace", format_count(lost, "event").text);
	else
		what = string_copy("The kernel dropped markers");
	if (lost || gaps || events->saw_nonsense)
		finding_hint(
			findings_add_as(
				&timeline->program->recording->findings, FINDING_EVENTS_LOST, severity,
				"%s, so the counts and sums of scopes and counters are left out.", what),
			events->dropped
				? "A run keeps 50 million events. Record for less long, or with fewer scopes."
				: "Events came faster than framelab could take them. Use fewer scopes, or "
				  "free a core.");
	if (lost)
		metrics_set(&timeline->program->recording->readings[READINGS_OF_RUN],
		            METRIC_PROCESS_EVENTS_LOST, (double)lost);
	uint64_t unmatched = timeline->trace.omissions[OMITTED_UNMATCHED_END];
	uint64_t bad = timeline->trace.omissions[OMITTED_BAD_VALUE];
	bool has_skipped = unmatched || bad;
	if (has_skipped && !lost && !gaps)
		finding_hint(findings_add(&timeline->program->recording->findings, FINDING_EVENTS_SKIPPED,
		                          "The trace leaves out %s without a begin, and %s.",
		                          format_count(unmatched, "end").text,
		                          format_count(bad, "impossible value").text),
		             "A scope ends on the thread, and in the process, that began it. Counters must "
		             "be finite, and "
		             "durations not negative.");
}

static void judge_probes(struct timeline *timeline)
{
	struct findings *findings = &timeline->program->recording->findings;
	if (timeline->marker_problem) {
		finding_hint(findings_add(findings, FINDING_PROBE_UNAVAILABLE,
		                          "--with markers saw nothing: %s.",
		                          timeline->marker_problem->message),
		             "To allow it, %s.", timeline->marker_problem->hint);
	} else if (timeline->tracefs.instance) {
		const char *more = NULL;
		if (timeline->markers.threads.count == 0)
			more = " It wrote none.";
		else if (procfs_has_kernel_ids())
			more = "";
		else
			more = " In a PID namespace they get threads of their own, so they do "
			       "not nest with other scopes, and self times overlap.";
		finding_hint(findings_add(findings, FINDING_DIAGNOSTIC,
		                          "--with markers costs the program a system call for each marker, "
		                          "so its times are a little longer.%s",
		                          more),
		             "Take figures from a run without --with. The program has to open trace_marker "
		             "through the C library.");
	}
}

void timeline_add_frames(struct timeline *timeline)
{
	const struct recording *recording = timeline->program->recording;
	take_pauses_out(timeline);
	for (size_t i = 0; i < recording->streams.count; i++)
		add_frames(timeline, recording, &recording->streams.items[i]);
}

void timeline_measure(struct timeline *timeline)
{
	struct recording *recording = timeline->program->recording;
	trace_seal(&timeline->trace);
	judge_losses(timeline);
	judge_probes(timeline);
	trace_metrics(&timeline->trace, recording, recording_stream(recording), &recording->window,
	              &recording->readings[READINGS_OF_TRACE]);
}

void timeline_finish(struct timeline *timeline)
{
	event_reader_finish(&timeline->events);
	tracefs_finish(&timeline->tracefs);
	markers_finish(&timeline->markers);
	trace_finish(&timeline->trace);
	map_finish(&timeline->presenters);
	free(timeline->pauses);
	free(timeline->marker_problem);
	*timeline = (struct timeline){0};
}
