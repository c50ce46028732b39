#include "formats/trace/legacy.h"

#include <stdlib.h>

#include "base/memory.h"

static uint32_t async_track(struct trace *trace, const struct legacy_event *event)
{
	uint32_t process = event->is_global ? TRACE_NONE : trace->threads[event->thread].process;
	return trace_named_track(trace, TRACK_ASYNC, process, event->scope ? event->scope : event->category);
}

/* What a begin and its end have in common, but for their process. */
static uint64_t identity_of(const struct legacy_event *event)
{
	/* The old kind does not nest: its name is part of its identity. */
	bool nests = event->phase == 'b' || event->phase == 'e' || event->phase == 'n';
	uint64_t kind =
		(uint64_t)(event->scope ? 0 : event->category) << 32 | (nests ? 0 : event->slice.name + 1);
	return hash_pair(hash_pair(kind, event->scope), event->id);
}

static uint64_t group_key(const struct trace *trace, const struct legacy_event *event)
{
	return hash_pair(identity_of(event),
	                 event->is_global ? TRACE_NONE : trace->threads[event->thread].process);
}

static bool is_stray(const struct trace *trace, const struct legacy_state *state,
                     const struct legacy_event *end)
{
	return end->is_unscoped && map_get(&state->unclosed, group_key(trace, end)) == MAP_ABSENT;
}

static void put_async(struct trace *trace, struct legacy_state *state, struct legacy_event *event,
                      bool is_end)
{
	uint32_t track = async_track(trace, event);
	event->slice.group = map_number(&state->groups, group_key(trace, event));
	if (is_end)
		track_add_end(&trace->tracks[track], &event->slice);
	else
		track_add_slice(&trace->tracks[track], &event->slice);
}

/*
 * The format makes a plain id global, yet many writers count in each process from 1. So an end looks for its
 * begin in its own process first.
 */
static void add_async(struct trace *trace, struct legacy_state *state, struct legacy_event *event,
                      bool is_end)
{
	if (is_end && is_stray(trace, state, event)) {
		*ARRAY_APPEND(state->strays, state->stray_count) = *event;
		return;
	}
	if (event->is_unscoped && (is_end || event->slice.duration_ns == SLICE_UNCLOSED)) {
		uint32_t *unclosed = map_slot(&state->unclosed, group_key(trace, event));
		if (*unclosed == MAP_ABSENT)
			*unclosed = 0;
		if (!is_end) {
			++*unclosed;
			*map_slot(&state->openers, identity_of(event)) = event->thread;
		} else if (*unclosed > 0) {
			--*unclosed;
		}
	}
	put_async(trace, state, event, is_end);
}

/* Moves an end to the process that began its id, if that has a begin left over. */
static void adopt_stray(const struct trace *trace, struct legacy_state *state, struct legacy_event *end)
{
	struct legacy_event moved = *end;
	moved.thread = map_get(&state->openers, identity_of(end));
	if (moved.thread == MAP_ABSENT)
		return;
	uint32_t *unclosed = map_slot(&state->unclosed, group_key(trace, &moved));
	if (*unclosed == 0)
		return;
	--*unclosed;
	*end = moved;
}

void legacy_finish(struct trace *trace, struct legacy_state *state)
{
	for (size_t i = 0; i < state->stray_count; i++) {
		if (is_stray(trace, state, &state->strays[i]))
			adopt_stray(trace, state, &state->strays[i]);
		put_async(trace, state, &state->strays[i], true);
	}
	map_finish(&state->groups);
	map_finish(&state->unclosed);
	map_finish(&state->openers);
	free(state->strays);
	*state = (struct legacy_state){0};
}

static bool take_duration(struct trace *trace, struct legacy_event *event)
{
	/* Chrome leaves the duration out of a slice that had not ended, but other writers just forget it. */
	if (!event->has_duration)
		trace->omissions[OMITTED_NO_DURATION]++;
	else if (event->slice.duration_ns < 0 || !trace_time_is_sane(event->slice.duration_ns))
		trace->omissions[OMITTED_BAD_VALUE]++;
	else
		return true;
	return false;
}

void legacy_add(struct trace *trace, struct legacy_state *state, struct legacy_event *event)
{
	bool is_end = false;
	switch (event->phase) {
	case 'X':
		if (!take_duration(trace, event))
			return;
		break;
	case 'B':
	case 'b':
	case 'S':
		event->slice.duration_ns = SLICE_UNCLOSED;
		break;
	case 'E':
	case 'e':
	case 'F':
		is_end = true;
		break;
	case 'i':
	case 'I':
	case 'R':
	case 'n':
	case 'T':
	case 'p':
		event->slice.duration_ns = SLICE_INSTANT;
		break;
	case 's':
	case 't':
	case 'f':
		trace->omissions[OMITTED_FLOW]++;
		return;
	default:
		trace->omissions[OMITTED_OTHER_EVENT]++;
		return;
	}
	if (legacy_is_async(event->phase)) {
		add_async(trace, state, event, is_end);
		return;
	}
	uint32_t track = trace_thread_track(trace, event->thread);
	if (is_end)
		track_add_end(&trace->tracks[track], &event->slice);
	else
		track_add_slice(&trace->tracks[track], &event->slice);
}

void legacy_add_value(struct trace *trace, const struct legacy_event *event, const char *id,
                      const char *series, double value)
{
	bool is_plain = string_equal(series, "value") || !*series;
	AUTO_FREE char *name = string_format("%s%s%s%s%s", trace_name(trace, event->slice.name),
	                                     *id ? " " : "", id, is_plain ? "" : " ", is_plain ? "" : series);
	uint32_t track = trace_named_track(trace, TRACK_COUNTER, trace->threads[event->thread].process,
	                                   names_add_string(&trace->names, name));
	track_add_value(&trace->tracks[track], event->slice.start_ns, value);
}
