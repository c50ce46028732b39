#include "formats/trace/legacy.h"

#include "base/memory.h"

static uint32_t async_track(struct trace *trace, struct map *groups, struct legacy_event *event)
{
	uint32_t process = event->is_global ? TRACE_NONE : trace->threads[event->thread].process;
	uint32_t track =
		trace_named_track(trace, TRACK_ASYNC, process, event->scope ? event->scope : event->category);
	/* The old kind does not nest: its name is part of its identity. */
	bool nests = event->phase == 'b' || event->phase == 'e' || event->phase == 'n';
	uint64_t kind =
		(uint64_t)(event->scope ? 0 : event->category) << 32 | (nests ? 0 : event->slice.name + 1);
	event->slice.group = map_number(groups, hash_pair(hash_pair(kind, track), event->id));
	return track;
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

void legacy_add(struct trace *trace, struct map *groups, struct legacy_event *event)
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
	uint32_t track = legacy_is_async(event->phase) ? async_track(trace, groups, event)
	                                               : trace_thread_track(trace, event->thread);
	(is_end ? track_add_end : track_add_slice)(&trace->tracks[track], &event->slice);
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
