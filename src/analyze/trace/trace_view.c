#include "analyze/trace/trace_view.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/long_array.h"
#include "base/memory.h"
#include "base/pattern.h"

enum {
	LISTED_CANDIDATES = 12
};

bool *trace_match_names(const struct trace *trace, const char *wanted, struct error *error)
{
	size_t count = names_count(&trace->names);
	uint32_t exact = names_find(&trace->names, wanted);
	struct pattern *pattern = pattern_create(wanted, error);
	if (!pattern && exact == MAP_ABSENT)
		return NULL;
	bool *matches = memory_zeroed(count, sizeof(*matches));
	for (uint32_t i = 0; i < count; i++) {
		const char *name = trace_name(trace, i);
		matches[i] = i == exact ||
		             (pattern && pattern_find(pattern, name, strlen(name), 0, NULL) == PATTERN_FOUND);
	}
	pattern_destroy(pattern);
	return matches;
}

struct owner {
	bool has_id;
	int64_t id;
	uint32_t name;
};

static struct owner owner_of(const struct trace *trace, const struct track *track, bool is_process)
{
	uint32_t process = track_process(trace, track);
	if (is_process && process != TRACE_NONE)
		return (struct owner){.has_id = true,
		                      .id = trace->processes[process].pid,
		                      .name = trace->processes[process].name};
	if (!is_process && track->kind == TRACK_THREAD)
		return (struct owner){.has_id = true,
		                      .id = trace->threads[track->thread].tid,
		                      .name = trace->threads[track->thread].name};
	return (struct owner){.name = is_process || track->kind == TRACK_COUNTER ? 0 : track->name};
}

static bool refuse_owner(const struct trace_view *view, const char *wanted, bool is_process,
                         struct error *error)
{
	struct strings labels = {0};
	for (size_t i = 0; i < view->trace->track_count && labels.count <= LISTED_CANDIDATES; i++) {
		struct owner owner = owner_of(view->trace, &view->trace->tracks[i], is_process);
		const char *name = trace_name(view->trace, owner.name);
		AUTO_FREE char *label = NULL;
		if (owner.has_id)
			label = string_format("%s%s%" PRId64, name, *name ? " " : "", owner.id);
		else
			label = string_copy(name);
		if (*label && view->has_track[i] && !strings_contain(&labels, label))
			strings_add(&labels, labels.count < LISTED_CANDIDATES ? label : "and more");
	}
	AUTO_FREE char *list = strings_join(&labels, ", ");
	strings_finish(&labels);
	error_set(error, ERROR_INPUT, "no %s matches \"%s\"", is_process ? "process" : "thread or track",
	          wanted);
	if (*list)
		error_hint(error, "there are %s", list);
	return false;
}

static bool keep_owner(struct trace_view *view, const char *wanted, bool is_process, struct error *error)
{
	const struct trace *trace = view->trace;
	if (!wanted)
		return true;
	char *end = NULL;
	int64_t id = strtoll(wanted, &end, 10);
	AUTO_FREE bool *names = NULL;
	if (*end) {
		names = trace_match_names(trace, wanted, error);
		if (!names)
			return error_add_context(error, is_process ? "--process" : "--thread");
	}
	AUTO_FREE bool *kept = memory_zeroed(trace->track_count, sizeof(*kept));
	bool has_any = false;
	for (size_t i = 0; i < trace->track_count; i++) {
		struct owner owner = owner_of(trace, &trace->tracks[i], is_process);
		bool is_named = names && owner.name && names[owner.name];
		bool is_numbered = !names && owner.has_id && owner.id == id;
		kept[i] = view->has_track[i] && (is_named || is_numbered);
		has_any = has_any || kept[i];
	}
	if (!has_any)
		return refuse_owner(view, wanted, is_process, error);
	memcpy(view->has_track, kept, trace->track_count * sizeof(*kept));
	return true;
}

void trace_view_init_whole(struct trace_view *view, const struct trace *trace)
{
	*view = (struct trace_view){
		.trace = trace, .from_ns = INT64_MIN, .to_ns = INT64_MAX, .frame_track = TRACE_NONE};
	view->has_track = memory_zeroed(trace->track_count, sizeof(*view->has_track));
	for (size_t i = 0; i < trace->track_count; i++)
		view->has_track[i] = true;
}

bool trace_view_init(struct trace_view *view, const struct trace *trace, const struct trace_query *query,
                     struct error *error)
{
	trace_view_init_whole(view, trace);
	if (query->to_ns && query->to_ns <= query->from_ns)
		return error_set(error, ERROR_INPUT, "--to must come after --from");
	if (query->from_ns > trace->end_ns - trace->start_ns) {
		error_set(error, ERROR_INPUT, "--from is after the end of the trace, which lasts %s",
		          format_duration((double)(trace->end_ns - trace->start_ns)).text);
		return error_hint(error, "times count from the trace's first event");
	}
	view->from_ns = trace->start_ns + query->from_ns;
	view->to_ns = query->to_ns ? trace->start_ns + MIN(query->to_ns, TRACE_LONGEST_NS) : INT64_MAX;
	if (query->name) {
		view->has_name = trace_match_names(trace, query->name, error);
		if (!view->has_name)
			return error_add_context(error, "--name");
	}
	if (!keep_owner(view, query->process, true, error))
		return false;
	if (!keep_owner(view, query->thread, false, error))
		return false;
	return trace_view_find_frames(view, query, error);
}

void trace_view_add_frame(struct trace_view *view, struct trace_frame frame)
{
	*LONG_ARRAY_APPEND(view->frames, view->frame_count) = frame;
	spans_add(&view->in_frames, frame.start_ns, frame.end_ns);
}

void trace_view_drop_commentary(struct trace_view *view)
{
	for (size_t i = 0; i < view->trace->track_count; i++)
		view->has_track[i] =
			view->has_track[i] && !track_is_commentary(view->trace, &view->trace->tracks[i]);
}

bool trace_view_mixes_commentary(const struct trace_view *view)
{
	const struct trace *trace = view->trace;
	AUTO_FREE bool *is_taken = memory_zeroed(names_count(&trace->names), sizeof(*is_taken));
	bool has_any = false;
	for (const struct track *track = trace->tracks; track < trace->tracks + trace->track_count; track++) {
		size_t count = track_is_commentary(trace, track) ? track->count : 0;
		for (size_t i = 0; i < count; i++)
			has_any = is_taken[track->names[i]] = true;
	}
	for (const struct track *track = trace->tracks; has_any && track < trace->tracks + trace->track_count;
	     track++) {
		size_t count = track->names && !track_is_commentary(trace, track) ? track->count : 0;
		for (size_t i = 0; i < count; i++) {
			if (is_taken[track->names[i]])
				return true;
		}
	}
	return false;
}

void trace_view_finish(struct trace_view *view)
{
	free(view->has_track);
	free(view->has_name);
	long_array_destroy(view->frames);
	spans_finish(&view->in_frames);
	*view = (struct trace_view){0};
}
