/* From Perfetto's tree of track descriptors to the model's tracks. */
#include <stdlib.h>

#include "base/memory.h"
#include "formats/trace/perfetto_reader.h"

enum {
	/* Beyond this, the parents go round in a circle. */
	MAX_TRACK_DEPTH = 256
};

struct descriptor *perfetto_descriptor(struct perfetto_reader *reader, uint64_t uuid)
{
	if (reader->last_descriptor == TRACE_NONE || uuid != reader->last_uuid) {
		reader->last_uuid = uuid;
		reader->last_descriptor = map_number(&reader->descriptor_index, uuid);
		if (reader->last_descriptor == reader->descriptor_count)
			*ARRAY_APPEND(reader->descriptors, reader->descriptor_count) =
				(struct descriptor){.process = TRACE_NONE,
			                            .thread = TRACE_NONE,
			                            .track = TRACE_NONE,
			                            .multiplier = 1};
	}
	return &reader->descriptors[reader->last_descriptor];
}

uint32_t perfetto_take_process(struct perfetto_reader *reader, struct message process)
{
	uint32_t index = trace_process(reader->trace, (int32_t)message_find(process, PROCESS_PID).value);
	uint32_t name = perfetto_name(reader, message_find(process, PROCESS_NAME).bytes);
	if (name)
		reader->trace->processes[index].name = name;
	return index;
}

uint32_t perfetto_take_thread(struct perfetto_reader *reader, struct message thread)
{
	uint32_t index = trace_thread(reader->trace, (int32_t)message_find(thread, THREAD_PID).value,
	                              (int64_t)message_find(thread, THREAD_TID).value);
	uint32_t name = perfetto_name(reader, message_find(thread, THREAD_NAME).bytes);
	if (name)
		reader->trace->threads[index].name = name;
	return index;
}

void perfetto_take_descriptor(struct perfetto_reader *reader, struct message descriptor)
{
	struct descriptor *known =
		perfetto_descriptor(reader, message_find(descriptor, DESCRIPTOR_UUID).value);
	known->is_described = true;
	for (struct field field; message_next(&descriptor, &field);) {
		switch (field.number) {
		case DESCRIPTOR_NAME:
		case DESCRIPTOR_STATIC_NAME:
		case DESCRIPTOR_ATRACE_NAME:
			if (!known->name)
				known->name = perfetto_name(reader, field.bytes);
			break;
		case DESCRIPTOR_PARENT_UUID:
			known->parent_uuid = field.value;
			break;
		case DESCRIPTOR_PROCESS:
			known->process = perfetto_take_process(reader, field.bytes);
			break;
		case DESCRIPTOR_THREAD:
			known->thread = perfetto_take_thread(reader, field.bytes);
			break;
		case DESCRIPTOR_COUNTER:
			known->is_counter = true;
			known->is_thread_clock = message_find(field.bytes, COUNTER_TYPE).value != 0;
			known->is_incremental = message_find(field.bytes, COUNTER_IS_INCREMENTAL).value;
			known->multiplier =
				(double)(int64_t)message_find(field.bytes, COUNTER_UNIT_MULTIPLIER).value;
			known->multiplier = known->multiplier != 0 ? known->multiplier : 1;
			break;
		default:
			break;
		}
	}
	reader->trace->omissions[OMITTED_MALFORMED] += message_is_damaged(descriptor);
}

/* Siblings of one name become one track, as they do in Perfetto's UI. Each is a group in it. */
static uint32_t make_track(struct perfetto_reader *reader, const struct descriptor *descriptor,
                           bool is_counter)
{
	struct trace *trace = reader->trace;
	if (is_counter || !descriptor->is_described || descriptor->process != TRACE_NONE)
		return trace_add_track(trace, is_counter ? TRACK_COUNTER : TRACK_ASYNC, TRACE_NONE, 0);
	if (descriptor->thread != TRACE_NONE)
		return trace_thread_track(trace, descriptor->thread);
	uint32_t *track =
		map_slot(&reader->sibling_tracks, hash_pair(descriptor->parent_uuid, descriptor->name));
	if (*track == MAP_ABSENT)
		*track = trace_add_track(trace, TRACK_ASYNC, TRACE_NONE, 0);
	return *track;
}

uint32_t perfetto_track(struct perfetto_reader *reader, struct descriptor *descriptor, bool is_counter)
{
	if (descriptor->track == TRACE_NONE &&
	    (!descriptor->is_described || descriptor->is_counter == is_counter))
		descriptor->track = make_track(reader, descriptor, is_counter);
	if (descriptor->track != TRACE_NONE &&
	    (reader->trace->tracks[descriptor->track].kind == TRACK_COUNTER) == is_counter)
		return descriptor->track;
	reader->trace->omissions[OMITTED_UNKNOWN_TRACK]++;
	return TRACE_NONE;
}

static void finish_track(struct perfetto_reader *reader, const struct descriptor *descriptor)
{
	struct trace *trace = reader->trace;
	struct track *track = &trace->tracks[descriptor->track];
	if (descriptor->thread != TRACE_NONE && track->kind != TRACK_COUNTER) {
		track->kind = TRACK_THREAD;
		track->thread = descriptor->thread;
		if (!trace->threads[track->thread].name)
			trace->threads[track->thread].name = descriptor->name;
		return;
	}
	track->name = descriptor->name;
	for (size_t depth = 0; depth < MAX_TRACK_DEPTH; depth++) {
		uint32_t parent = map_get(&reader->descriptor_index, descriptor->parent_uuid);
		track->thread = descriptor->thread;
		track->process = descriptor->process;
		bool has_owner = track->thread != TRACE_NONE || track->process != TRACE_NONE;
		bool has_parent = descriptor->parent_uuid && parent != MAP_ABSENT;
		if (has_owner || !has_parent)
			return;
		descriptor = &reader->descriptors[parent];
	}
}

void perfetto_finish_tracks(struct perfetto_reader *reader)
{
	for (size_t i = 0; i < reader->descriptor_count; i++) {
		uint32_t track = reader->descriptors[i].track;
		if (track != TRACE_NONE && (reader->descriptors[i].thread != TRACE_NONE ||
		                            reader->trace->tracks[track].kind != TRACK_THREAD))
			finish_track(reader, &reader->descriptors[i]);
	}
	free(reader->descriptors);
	map_finish(&reader->descriptor_index);
	map_finish(&reader->sibling_tracks);
}
