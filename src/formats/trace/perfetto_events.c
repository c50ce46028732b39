/* Perfetto's track events. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "formats/trace/json_scan.h"
#include "formats/trace/legacy.h"
#include "formats/trace/perfetto_reader.h"

struct event {
	struct message whole, legacy;
	uint64_t type;
	uint32_t name;
	bool has_track, has_time_us, has_value, has_own_extras;
	uint64_t uuid, time_us;
	double value;
	size_t extra_count;
};

static uint32_t interned_name(struct perfetto_reader *reader, const struct sequence *sequence, uint64_t iid)
{
	uint32_t name = map_get(&sequence->interned, interned_key(INTERNED_NAMES, iid));
	reader->trace->omissions[DOUBTED_NAME] += name == MAP_ABSENT && iid != 0;
	return name == MAP_ABSENT ? 0 : name;
}

static void count_unused(struct trace *trace, uint32_t number)
{
	if (number == EVENT_FLOWS || number == EVENT_ENDING_FLOWS || number == EVENT_OLD_FLOWS ||
	    number == EVENT_OLD_ENDING_FLOWS)
		trace->omissions[OMITTED_FLOW]++;
	else if (number == EVENT_THREAD_TIME_DELTA_US || number == EVENT_THREAD_TIME_ABSOLUTE_US ||
	         number == EVENT_INSTRUCTIONS_DELTA || number == EVENT_INSTRUCTIONS_ABSOLUTE)
		trace->omissions[OMITTED_THREAD_CLOCK]++;
	else if (trace->keeps_details && number != EVENT_CATEGORIES)
		trace->omissions[OMITTED_TYPED_ARGUMENT]++;
}

static bool parse(struct perfetto_reader *reader, struct sequence *sequence, struct message rest,
                  struct event *event)
{
	for (struct field field; message_next(&rest, &field);) {
		switch (field.number) {
		case EVENT_TYPE:
			event->type = field.value;
			break;
		case EVENT_NAME_IID:
			event->name = interned_name(reader, sequence, field.value);
			break;
		case EVENT_NAME:
			event->name = perfetto_name(reader, field.bytes);
			break;
		case EVENT_TRACK_UUID:
			event->has_track = true;
			event->uuid = field.value;
			break;
		case EVENT_COUNTER_VALUE:
		case EVENT_DOUBLE_COUNTER_VALUE:
			event->has_value = true;
			event->value = field.number == EVENT_COUNTER_VALUE ? (double)(int64_t)field.value
			                                                   : field_double(field.value);
			break;
		case EVENT_LEGACY:
			event->legacy = field.bytes;
			break;
		case EVENT_TIMESTAMP_DELTA_US:
		case EVENT_TIMESTAMP_ABSOLUTE_US:
			event->has_time_us = true;
			event->time_us = field.value;
			if (field.number == EVENT_TIMESTAMP_DELTA_US) {
				sequence->reference_us += field.value;
				event->time_us = sequence->reference_us;
			}
			break;
		case EVENT_EXTRA_VALUES:
			event->extra_count++;
			event->has_own_extras = event->has_own_extras || field.type == FIELD_BYTES;
			break;
		case EVENT_EXTRA_TRACKS:
		case EVENT_EXTRA_DOUBLE_TRACKS:
		case EVENT_EXTRA_DOUBLE_VALUES:
			event->has_own_extras = true;
			break;
		case EVENT_CATEGORY_IIDS:
		case EVENT_ANNOTATIONS:
			break;
		default:
			count_unused(reader->trace, field.number);
		}
	}
	return !message_is_damaged(rest);
}

static void add_value(struct perfetto_reader *reader, struct sequence *sequence, uint64_t uuid,
                      int64_t time_ns, double value)
{
	struct descriptor *descriptor = perfetto_descriptor(reader, uuid);
	if (descriptor->is_thread_clock || !isfinite(value)) {
		reader->trace
			->omissions[descriptor->is_thread_clock ? OMITTED_THREAD_CLOCK : OMITTED_BAD_VALUE]++;
		return;
	}
	uint32_t track = perfetto_track(reader, descriptor, true);
	if (descriptor->is_incremental) {
		uint32_t place = map_number(&sequence->totals, uuid);
		if (place == sequence->total_count)
			*ARRAY_APPEND(sequence->total_values, sequence->total_count) = 0;
		value = sequence->total_values[place] += value;
	}
	if (track != TRACE_NONE)
		track_add_value(&reader->trace->tracks[track], time_ns, value * descriptor->multiplier);
}

static void add_extra_values(struct perfetto_reader *reader, struct sequence *sequence, struct message event,
                             int64_t time_ns, bool are_doubles)
{
	struct uuids own = {0};
	struct uuids values = {0};
	perfetto_gather(event, are_doubles ? EVENT_EXTRA_DOUBLE_TRACKS : EVENT_EXTRA_TRACKS, false, &own);
	perfetto_gather(event, are_doubles ? EVENT_EXTRA_DOUBLE_VALUES : EVENT_EXTRA_VALUES, are_doubles,
	                &values);
	const struct uuids *tracks = NULL;
	if (own.count)
		tracks = &own;
	else if (are_doubles)
		tracks = &sequence->extra_double_tracks;
	else
		tracks = &sequence->extra_tracks;
	for (size_t i = 0; i < MIN(values.count, tracks->count); i++)
		add_value(reader, sequence, tracks->items[i], time_ns,
		          are_doubles ? field_double(values.items[i]) : (double)(int64_t)values.items[i]);
	reader->trace->omissions[OMITTED_UNKNOWN_TRACK] += values.count - MIN(values.count, tracks->count);
	free(own.items);
	free(values.items);
}

static void add_extras(struct perfetto_reader *reader, struct sequence *sequence, const struct event *event,
                       int64_t time_ns)
{
	/* Chromium puts its thread's CPU time on every event. */
	if (!event->has_own_extras && event->extra_count == 1 && sequence->extra_tracks.count == 1) {
		uint32_t index = map_get(&reader->descriptor_index, sequence->extra_tracks.items[0]);
		if (index != MAP_ABSENT && reader->descriptors[index].is_thread_clock) {
			reader->trace->omissions[OMITTED_THREAD_CLOCK]++;
			return;
		}
	}
	add_extra_values(reader, sequence, event->whole, time_ns, false);
	add_extra_values(reader, sequence, event->whole, time_ns, true);
}

static uint32_t detail_of(struct perfetto_reader *reader, const struct sequence *sequence,
                          const struct event *event)
{
	if (!reader->trace->keeps_details)
		return 0;
	perfetto_describe(reader, sequence, event->whole, true);
	return trace_add_detail(reader->trace,
	                        &(struct detail){.category = reader->category.data,
	                                         .arguments = reader->arguments.data,
	                                         .category_length = reader->category.length,
	                                         .arguments_length = reader->arguments.length});
}

/* Adds the slice to the event's track, or else to the sequence's thread. */
static void add_slice(struct perfetto_reader *reader, const struct sequence *sequence,
                      const struct event *event, struct slice slice)
{
	uint32_t track = TRACE_NONE;
	if (event->has_track || sequence->has_default_track || sequence->thread == TRACE_NONE) {
		track = perfetto_track(reader, perfetto_descriptor(reader, event->uuid), false);
		if (track == TRACE_NONE)
			return;
		slice.group = reader->trace->tracks[track].kind == TRACK_THREAD ? 0 : reader->last_descriptor;
	} else {
		track = trace_thread_track(reader->trace, sequence->thread);
	}
	slice.detail = detail_of(reader, sequence, event);
	if (event->type == TYPE_SLICE_END)
		track_add_end(&reader->trace->tracks[track], &slice);
	else
		track_add_slice(&reader->trace->tracks[track], &slice);
}

static uint32_t legacy_thread(struct perfetto_reader *reader, const struct sequence *sequence,
                              const struct event *event)
{
	struct trace *trace = reader->trace;
	struct field pid = message_find(event->legacy, LEGACY_PID_OVERRIDE);
	struct field tid = message_find(event->legacy, LEGACY_TID_OVERRIDE);
	uint32_t thread = perfetto_descriptor(reader, event->uuid)->thread;
	if (thread == TRACE_NONE)
		thread = perfetto_descriptor(reader, sequence->default_track)->thread;
	if (thread == TRACE_NONE)
		thread = sequence->thread != TRACE_NONE ? sequence->thread : trace_thread(trace, 0, 0);
	if (!pid.number && !tid.number)
		return thread;
	return trace_thread(
		trace, pid.number ? (int32_t)pid.value : trace->processes[trace->threads[thread].process].pid,
		tid.number ? (int32_t)tid.value : trace->threads[thread].tid);
}

static void add_legacy_counters(struct perfetto_reader *reader, const struct legacy_event *legacy)
{
	AUTO_FREE char *id = legacy->id ? string_format("0x%" PRIx64, legacy->id) : string_copy("");
	struct token series;
	struct token token;
	AUTO_FREE char *members = scan_copy(reader->arguments.data, reader->arguments.length, '}');
	for (const char *at = members; token_next_member(&at, &series, &token);) {
		double value = 0;
		series = token_unescape(&series, &reader->category);
		AUTO_FREE char *name = string_copy_part(series.text, series.length);
		if (token_number(&token, &value))
			legacy_add_value(reader->trace, legacy, id, name, value);
		else
			reader->trace->omissions[OMITTED_BAD_VALUE]++;
	}
}

static void add_legacy(struct perfetto_reader *reader, const struct sequence *sequence, struct event *event,
                       int64_t time_ns)
{
	struct message fields = event->legacy;
	struct field duration = message_find(fields, LEGACY_DURATION_US);
	struct field global = message_find(fields, LEGACY_GLOBAL_ID);
	uint64_t phase = message_find(fields, LEGACY_PHASE).value;
	int64_t duration_ns = -1;
	if (duration.value <= TRACE_LONGEST_NS / MICROSECOND_NS)
		duration_ns = (int64_t)duration.value * MICROSECOND_NS;
	uint32_t name = event->name;
	if (!name)
		name = interned_name(reader, sequence, message_find(fields, LEGACY_NAME_IID).value);
	struct legacy_event legacy = {
		.phase = (char)(phase <= 'z' ? phase : 0),
		.slice = {.start_ns = time_ns, .duration_ns = duration_ns, .name = name},
		.has_duration = duration.number != 0,
		.scope = perfetto_name(reader, message_find(fields, LEGACY_ID_SCOPE).bytes),
		.id = global.value | message_find(fields, LEGACY_LOCAL_ID).value |
	              message_find(fields, LEGACY_UNSCOPED_ID).value,
		.is_global = global.number != 0,
		.is_unscoped = message_find(fields, LEGACY_UNSCOPED_ID).number != 0,
	};
	bool is_on_own_track = event->uuid && !message_find(fields, LEGACY_TID_OVERRIDE).number &&
	                       !message_find(fields, LEGACY_PID_OVERRIDE).number;
	bool is_complete = phase == 'X' && legacy.has_duration && legacy.slice.duration_ns >= 0;
	bool is_slice = phase == 'B' || phase == 'E' || is_complete;
	if (is_on_own_track && is_slice) {
		event->type = phase == 'E' ? TYPE_SLICE_END : TYPE_SLICE_BEGIN;
		legacy.slice.duration_ns = phase == 'X' ? legacy.slice.duration_ns : SLICE_UNCLOSED;
		add_slice(reader, sequence, event, legacy.slice);
		return;
	}
	legacy.thread = legacy_thread(reader, sequence, event);
	if (phase == 'C') {
		perfetto_describe(reader, sequence, event->whole, true);
		add_legacy_counters(reader, &legacy);
		return;
	}
	legacy.slice.detail = detail_of(reader, sequence, event);
	perfetto_describe(reader, sequence, event->whole, false);
	legacy.category = names_add(&reader->trace->names, reader->category.data, reader->category.length);
	legacy_add(reader->trace, &reader->legacy, &legacy);
}

void perfetto_take_event(struct perfetto_reader *reader, struct sequence *sequence, struct message fields,
                         struct packet_time time)
{
	uint64_t *omissions = reader->trace->omissions;
	struct event event = {.whole = fields, .uuid = sequence->default_track};
	bool ok = parse(reader, sequence, fields, &event);
	if (event.has_time_us) {
		time.is_given = true;
		time.is_known = perfetto_time(reader, sequence, TRACE_CLOCK_MONOTONIC,
		                              event.time_us * MICROSECOND_NS, &time.ns);
	}
	if (!ok || !time.is_known || !trace_time_is_sane(time.ns)) {
		size_t omission = OMITTED_BAD_VALUE;
		if (!ok)
			omission = OMITTED_MALFORMED;
		else if (!time.is_given)
			omission = OMITTED_NO_TIME;
		else if (!time.is_known)
			omission = OMITTED_UNKNOWN_CLOCK;
		omissions[omission]++;
		return;
	}
	if (event.extra_count > 0 || event.has_own_extras)
		add_extras(reader, sequence, &event, time.ns);
	if (event.type == TYPE_SLICE_BEGIN || event.type == TYPE_INSTANT)
		add_slice(reader, sequence, &event,
		          (struct slice){.start_ns = time.ns,
		                         .duration_ns =
		                                 event.type == TYPE_INSTANT ? SLICE_INSTANT : SLICE_UNCLOSED,
		                         .name = event.name});
	else if (event.type == TYPE_SLICE_END)
		add_slice(reader, sequence, &event, (struct slice){.start_ns = time.ns, .name = event.name});
	else if (event.type == TYPE_COUNTER)
		add_value(reader, sequence, event.uuid, time.ns, event.has_value ? event.value : NAN);
	else if (event.legacy.next)
		add_legacy(reader, sequence, &event, time.ns);
	else
		omissions[OMITTED_OTHER_EVENT]++;
}
