/*
 * Writes Perfetto's protobuf: descriptors for processes and threads, and then a sequence for each track, with
 * its own interned names, its own default track, and an incremental clock.
 */
#include "base/memory.h"
#include "formats/json/json.h"
#include "formats/trace/arguments.h"
#include "formats/trace/files.h"
#include "formats/trace/lanes.h"
#include "formats/trace/perfetto_fields.h"
#include "formats/trace/protobuf.h"

enum {
	FIRST_FRAME_NUMBER = 2,
	/* Ids that Perfetto cannot hold get one from here on, above the kernel's. */
	FIRST_SPARE_ID = 3 << 29
};

struct writer {
	const struct trace *trace;
	struct sink *sink;
	struct text *out;
	enum trace_clock clock;
	uint64_t last_uuid;
	uint64_t *process_uuids, *thread_uuids; /* 0 until they are described */
	struct map threads_by_id;               /* two of the model's may be one of the system's */
	uint32_t *named_in;                     /* by name: the last sequence that interned it */

	const struct track *track;
	bool is_of_frames;
	uint32_t sequence;
	uint32_t lane;
	int64_t now_ns;
};

static size_t open_packet(struct writer *writer, uint32_t sequence)
{
	sink_step(writer->sink);
	size_t packet = protobuf_open(writer->out, TRACE_PACKET);
	protobuf_put_varint(writer->out, PACKET_SEQUENCE_ID, sequence);
	return packet;
}

static void put_reading(struct text *out, uint32_t clock, int64_t ns)
{
	size_t reading = protobuf_open(out, SNAPSHOT_CLOCKS);
	protobuf_put_varint(out, READING_CLOCK_ID, clock);
	protobuf_put_varint(out, READING_TIMESTAMP, (uint64_t)ns);
	if (clock == FIRST_SEQUENCE_CLOCK)
		protobuf_put_varint(out, READING_IS_INCREMENTAL, true);
	protobuf_close(out, reading);
}

static void write_clocks(struct writer *writer)
{
	const struct trace *trace = writer->trace;
	size_t packet = open_packet(writer, 1);
	size_t snapshot = protobuf_open(writer->out, PACKET_CLOCK_SNAPSHOT);
	put_reading(writer->out, writer->clock, trace->start_ns);
	for (uint32_t clock = 1; clock < TRACE_CLOCK_COUNT; clock++) {
		int64_t reading_ns = trace->start_ns + trace->clock_offsets_ns[clock];
		if (trace->knows_clock[clock] && clock != writer->clock && reading_ns >= 0)
			put_reading(writer->out, clock, reading_ns);
	}
	/* Times on a clock that is not known go under Perfetto's default, without a claim. */
	if (trace->clock)
		protobuf_put_varint(writer->out, SNAPSHOT_PRIMARY_CLOCK, writer->clock);
	protobuf_close(writer->out, snapshot);
	protobuf_close(writer->out, packet);
}

static uint64_t id_of(int64_t id, uint32_t index)
{
	return id >= 0 && id <= INT32_MAX ? (uint64_t)id : (uint64_t)FIRST_SPARE_ID + index;
}

/* The caller puts the rest, and closes both. */
static void open_descriptor(struct writer *writer, uint64_t parent_uuid, size_t opened[2])
{
	opened[0] = open_packet(writer, 1);
	opened[1] = protobuf_open(writer->out, PACKET_TRACK_DESCRIPTOR);
	protobuf_put_varint(writer->out, DESCRIPTOR_UUID, ++writer->last_uuid);
	if (parent_uuid)
		protobuf_put_varint(writer->out, DESCRIPTOR_PARENT_UUID, parent_uuid);
}

static uint64_t close_descriptor(struct writer *writer, const size_t opened[2])
{
	protobuf_close(writer->out, opened[1]);
	protobuf_close(writer->out, opened[0]);
	return writer->last_uuid;
}

static void put_name(struct writer *writer, uint32_t number, uint32_t name)
{
	if (name)
		protobuf_put_string(writer->out, number, trace_name(writer->trace, name));
}

static uint64_t describe_process(struct writer *writer, uint32_t index)
{
	size_t opened[2];
	if (index == TRACE_NONE)
		return 0;
	if (writer->process_uuids[index])
		return writer->process_uuids[index];
	open_descriptor(writer, 0, opened);
	size_t process = protobuf_open(writer->out, DESCRIPTOR_PROCESS);
	protobuf_put_varint(writer->out, PROCESS_PID, id_of(writer->trace->processes[index].pid, index));
	put_name(writer, PROCESS_NAME, writer->trace->processes[index].name);
	protobuf_close(writer->out, process);
	return writer->process_uuids[index] = close_descriptor(writer, opened);
}

/* *is_new says whether this call described it. */
static uint64_t describe_thread(struct writer *writer, uint32_t index, bool *is_new)
{
	const struct trace_thread *thread = &writer->trace->threads[index];
	uint64_t tid = id_of(thread->tid, index);
	uint64_t pid = thread->process == TRACE_NONE
	                       ? tid
	                       : id_of(writer->trace->processes[thread->process].pid, thread->process);
	uint64_t *uuid = &writer->thread_uuids[map_number(&writer->threads_by_id, pid << 32 | tid)];
	size_t opened[2];
	*is_new = !*uuid;
	if (*uuid)
		return *uuid;
	open_descriptor(writer, describe_process(writer, thread->process), opened);
	size_t fields = protobuf_open(writer->out, DESCRIPTOR_THREAD);
	protobuf_put_varint(writer->out, THREAD_PID, pid);
	protobuf_put_varint(writer->out, THREAD_TID, tid);
	put_name(writer, THREAD_NAME, thread->name);
	protobuf_close(writer->out, fields);
	return *uuid = close_descriptor(writer, opened);
}

static uint64_t describe_lane(struct writer *writer, uint32_t lane)
{
	const struct track *track = writer->track;
	bool is_new = false;
	size_t opened[2];
	uint64_t owner = 0;
	if (track->thread != TRACE_NONE)
		owner = describe_thread(writer, track->thread, &is_new);
	else
		owner = describe_process(writer, track->process);
	if (track->kind == TRACK_THREAD && lane == 0 && is_new)
		return owner;
	open_descriptor(writer, owner, opened);
	put_name(writer, DESCRIPTOR_NAME,
	         track->kind == TRACK_THREAD ? writer->trace->threads[track->thread].name : track->name);
	if (track->kind == TRACK_COUNTER)
		protobuf_close(writer->out, protobuf_open(writer->out, DESCRIPTOR_COUNTER));
	return close_descriptor(writer, opened);
}

/* A track's lanes share a sequence and its names. Each sets the default track anew. */
static void begin_lane(struct writer *writer, uint32_t lane)
{
	struct text *out = writer->out;
	uint64_t uuid = describe_lane(writer, lane);
	bool is_first = writer->lane == TRACE_NONE;
	size_t packet = open_packet(writer, writer->sequence);
	protobuf_put_varint(out, PACKET_SEQUENCE_FLAGS,
	                    is_first ? SEQUENCE_STATE_CLEARED : SEQUENCE_NEEDS_STATE);
	if (is_first)
		protobuf_put_varint(out, PACKET_FIRST_ON_SEQUENCE, true);
	size_t defaults = protobuf_open(out, PACKET_DEFAULTS);
	protobuf_put_varint(out, DEFAULTS_CLOCK_ID, FIRST_SEQUENCE_CLOCK);
	size_t of_events = protobuf_open(out, DEFAULTS_TRACK_EVENT);
	protobuf_put_varint(out, EVENT_TRACK_UUID, uuid);
	protobuf_close(out, of_events);
	protobuf_close(out, defaults);
	/* A clock must not step back from one snapshot to the next, so there is only one. */
	if (is_first) {
		size_t snapshot = protobuf_open(out, PACKET_CLOCK_SNAPSHOT);
		put_reading(out, writer->clock, writer->trace->start_ns);
		put_reading(out, FIRST_SEQUENCE_CLOCK, writer->trace->start_ns);
		protobuf_close(out, snapshot);
		writer->now_ns = writer->trace->start_ns;
	}
	protobuf_close(out, packet);
	writer->lane = lane;
}

/* A delta cannot be negative, so an earlier time is given whole, on the trace's clock. */
static char *encode_head(struct writer *writer, char *at, int64_t time_ns)
{
	if (time_ns < writer->now_ns) {
		at = varint_field_encode(at, PACKET_TIMESTAMP, (uint64_t)time_ns);
		at = varint_field_encode(at, PACKET_CLOCK_ID, writer->clock);
	} else {
		at = varint_field_encode(at, PACKET_TIMESTAMP, (uint64_t)(time_ns - writer->now_ns));
		writer->now_ns = time_ns;
	}
	at = varint_field_encode(at, PACKET_SEQUENCE_ID, writer->sequence);
	return varint_field_encode(at, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
}

static size_t open_event_packet(struct writer *writer, int64_t time_ns)
{
	char head[VARINT_MAX_BYTES * 6];
	sink_step(writer->sink);
	size_t packet = protobuf_open(writer->out, TRACE_PACKET);
	text_add_part(writer->out, head, (size_t)(encode_head(writer, head, time_ns) - head));
	return packet;
}

/* For null, for what is empty, and for what would nest too deeply to be read again. */
static void put_json(struct text *out, const json_t *value)
{
	AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
	protobuf_put_string(out, ANNOTATION_JSON, text ? text : "null");
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited */
static void put_annotation(struct text *out, uint32_t number, const char *name, json_t *value, size_t depth)
{
	bool has_members =
		json_object_size(value) + json_array_size(value) > 0 && depth < INPUT_DEEPEST_NESTING;
	size_t annotation = protobuf_open(out, number);
	if (name)
		protobuf_put_string(out, ANNOTATION_NAME, name);
	if (json_is_boolean(value))
		protobuf_put_varint(out, ANNOTATION_BOOL, json_is_true(value));
	else if (json_is_integer(value))
		protobuf_put_varint(out, ANNOTATION_INT, (uint64_t)json_integer_value(value));
	else if (json_is_real(value))
		protobuf_put_double(out, ANNOTATION_DOUBLE, json_real_value(value));
	else if (json_is_string(value))
		protobuf_put_string(out, ANNOTATION_STRING, json_string_value(value));
	else if (!has_members)
		put_json(out, value);
	for (void *member = json_object_iter(value); has_members && member;
	     member = json_object_iter_next(value, member))
		put_annotation(out, ANNOTATION_ENTRIES, json_object_iter_key(member),
		               json_object_iter_value(member), depth + 1);
	for (size_t i = 0; has_members && i < json_array_size(value); i++)
		put_annotation(out, ANNOTATION_ITEMS, NULL, json_array_get(value, i), depth + 1);
	protobuf_close(out, annotation);
}

static void put_flow(struct text *out, uint32_t number, const json_t *id)
{
	uint64_t bits = (uint64_t)json_integer_value(id);
	double fixed = 0;
	memcpy(&fixed, &bits, sizeof(fixed));
	if (bits)
		protobuf_put_double(out, number, fixed);
}

static void put_detail(struct writer *writer, uint32_t slice)
{
	struct detail detail = trace_detail(writer->trace, writer->track, slice);
	json_t *arguments = arguments_parse(&detail);
	AUTO_FREE char *category =
		detail.category_length ? string_copy_part(detail.category, detail.category_length) : NULL;
	if (category)
		protobuf_put_string(writer->out, EVENT_CATEGORIES, category);
	for (void *member = json_object_iter(arguments); member;
	     member = json_object_iter_next(arguments, member))
		put_annotation(writer->out, EVENT_ANNOTATIONS, json_object_iter_key(member),
		               json_object_iter_value(member), ANNOTATION_NESTING);
	put_flow(writer->out, EVENT_FLOWS, json_object_get(arguments, ARGUMENT_FLOW_OUT));
	put_flow(writer->out, EVENT_ENDING_FLOWS, json_object_get(arguments, ARGUMENT_FLOW_IN));
	if (writer->is_of_frames && !arguments) {
		size_t annotation = protobuf_open(writer->out, EVENT_ANNOTATIONS);
		protobuf_put_string(writer->out, ANNOTATION_NAME, "n");
		protobuf_put_varint(writer->out, ANNOTATION_INT, (uint64_t)slice + FIRST_FRAME_NUMBER);
		protobuf_close(writer->out, annotation);
	}
	json_decref(arguments);
}

/* Nearly all events are this small, and their lengths fit one byte. */
static void write_plain_event(struct writer *writer, int64_t time_ns, uint64_t type, uint32_t name)
{
	char packet[VARINT_MAX_BYTES * 10] = {TRACE_PACKET << 3 | FIELD_BYTES};
	char *event = encode_head(writer, packet + 2, time_ns);
	char *end = varint_field_encode(event + 2, EVENT_TYPE, type);
	if (name)
		end = varint_field_encode(end, EVENT_NAME_IID, name);
	event[0] = PACKET_TRACK_EVENT << 3 | FIELD_BYTES;
	event[1] = (char)(end - event - 2);
	packet[1] = (char)(end - packet - 2);
	sink_step(writer->sink);
	text_add_part(writer->out, packet, (size_t)(end - packet));
}

static void write_event(void *self, const struct lane_event *event)
{
	struct writer *writer = self;
	struct text *out = writer->out;
	const struct track *track = writer->track;
	uint32_t name = event->is_end ? 0 : track->names[event->slice];
	uint64_t type = TYPE_SLICE_BEGIN;
	if (event->is_end)
		type = TYPE_SLICE_END;
	else if (track->duration_ns[event->slice] == SLICE_INSTANT)
		type = TYPE_INSTANT;
	bool is_new = name && writer->named_in[name] != writer->sequence;
	if (event->lane != writer->lane)
		begin_lane(writer, event->lane);
	bool is_plain = !is_new && !track->details && !writer->is_of_frames;
	if (event->is_end || is_plain) {
		write_plain_event(writer, event->time_ns, type, name);
		return;
	}
	size_t packet = open_event_packet(writer, event->time_ns);
	if (is_new) {
		size_t interned = protobuf_open(out, PACKET_INTERNED_DATA);
		size_t entry = protobuf_open(out, INTERNED_NAMES);
		protobuf_put_varint(out, ENTRY_IID, name);
		put_name(writer, ENTRY_TEXT, name);
		protobuf_close(out, entry);
		protobuf_close(out, interned);
		writer->named_in[name] = writer->sequence;
	}
	size_t fields = protobuf_open(out, PACKET_TRACK_EVENT);
	protobuf_put_varint(out, EVENT_TYPE, type);
	if (name)
		protobuf_put_varint(out, EVENT_NAME_IID, name);
	put_detail(writer, event->slice);
	protobuf_close(out, fields);
	protobuf_close(out, packet);
}

static void write_counter(struct writer *writer)
{
	const struct track *track = writer->track;
	begin_lane(writer, 0);
	for (size_t i = 0; i < track->count; i++) {
		double value = track->values[i];
		size_t packet = open_event_packet(writer, track->start_ns[i]);
		size_t fields = protobuf_open(writer->out, PACKET_TRACK_EVENT);
		protobuf_put_varint(writer->out, EVENT_TYPE, TYPE_COUNTER);
		if (figure_is_whole(value))
			protobuf_put_varint(writer->out, EVENT_COUNTER_VALUE, (uint64_t)(int64_t)value);
		else
			protobuf_put_double(writer->out, EVENT_DOUBLE_COUNTER_VALUE, value);
		protobuf_close(writer->out, fields);
		protobuf_close(writer->out, packet);
	}
}

/* Writes the mark of a converted trace as the name of a track without events, which no viewer shows. */
static void write_mark(struct writer *writer)
{
	size_t opened[2];
	open_descriptor(writer, 0, opened);
	protobuf_put_string(writer->out, DESCRIPTOR_NAME, TRACE_CONVERTED_MARK);
	protobuf_close(writer->out, opened[1]);
	protobuf_close(writer->out, opened[0]);
}

void perfetto_write(const struct trace *trace, struct sink *sink)
{
	AUTO_FREE uint64_t *process_uuids = memory_zeroed(trace->process_count, sizeof(*process_uuids));
	AUTO_FREE uint64_t *thread_uuids = memory_zeroed(trace->thread_count, sizeof(*thread_uuids));
	AUTO_FREE uint32_t *named_in = memory_zeroed(names_count(&trace->names), sizeof(*named_in));
	struct writer writer = {
		.trace = trace,
		.sink = sink,
		.out = &sink->text,
		.clock = trace->clock ? trace->clock : TRACE_CLOCK_BOOTTIME,
		.process_uuids = process_uuids,
		.thread_uuids = thread_uuids,
		.named_in = named_in,
		.sequence = 1,
	};
	write_clocks(&writer);
	if (trace->is_converted)
		write_mark(&writer);
	/* Threads first, as only the first track of each can be its own. */
	for (size_t i = 0; i < trace->track_count * 2; i++) {
		writer.track = &trace->tracks[i < trace->track_count ? i : i - trace->track_count];
		if (writer.track->count == 0 ||
		    (writer.track->kind == TRACK_THREAD) != (i < trace->track_count))
			continue;
		writer.sequence++;
		writer.lane = TRACE_NONE;
		writer.is_of_frames = track_is_of_frames(trace, writer.track);
		if (writer.track->kind == TRACK_COUNTER)
			write_counter(&writer);
		else
			lanes_walk(writer.track, write_event, &writer);
	}
	map_finish(&writer.threads_by_id);
}
