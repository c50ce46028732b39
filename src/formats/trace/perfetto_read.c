/* Perfetto's protobuf traces: packets, and the state that each sequence of them builds up. */
#include <stdlib.h>

#include "base/memory.h"
#include "formats/trace/files.h"
#include "formats/trace/perfetto_reader.h"

enum {
	MAX_COMPRESSION_DEPTH = 2
};

struct packet {
	uint64_t timestamp, sequence_id, flags;
	uint32_t clock;
	uint32_t kind; /* the field that `data` is */
	bool has_timestamp, follows_loss, has_interned, has_defaults;
	struct message data;
};

static bool parse(struct message rest, struct packet *packet)
{
	for (struct field field; message_next(&rest, &field);) {
		switch (field.number) {
		case PACKET_TIMESTAMP:
			packet->has_timestamp = true;
			packet->timestamp = field.value;
			break;
		case PACKET_SEQUENCE_ID:
			packet->sequence_id |= (uint32_t)field.value;
			break;
		case PACKET_MACHINE_ID:
			packet->sequence_id |= field.value << 32;
			break;
		case PACKET_SEQUENCE_FLAGS:
			packet->flags |= field.value;
			break;
		case PACKET_STATE_CLEARED:
			packet->flags |= field.value ? SEQUENCE_STATE_CLEARED : 0;
			break;
		case PACKET_PREVIOUS_DROPPED:
			packet->follows_loss = field.value;
			break;
		case PACKET_CLOCK_ID:
			packet->clock = (uint32_t)field.value;
			break;
		case PACKET_INTERNED_DATA:
			packet->has_interned = true;
			break;
		case PACKET_DEFAULTS:
			packet->has_defaults = true;
			break;
		default:
			if (field.type == FIELD_BYTES && packet->kind != PACKET_TRACK_EVENT) {
				packet->kind = field.number;
				packet->data = field.bytes;
			}
		}
	}
	return !message_is_damaged(rest);
}

static void clear_state(struct sequence *sequence)
{
	map_finish(&sequence->interned);
	map_finish(&sequence->totals);
	free(sequence->total_values);
	free(sequence->extra_tracks.items);
	free(sequence->extra_double_tracks.items);
	*sequence = (struct sequence){
		.id = sequence->id,
		.has_begun = sequence->has_begun,
		.has_state = true,
		.thread = sequence->thread,
		.clocks = sequence->clocks,
		.clock_count = sequence->clock_count,
	};
}

static void take_interned(struct perfetto_reader *reader, struct sequence *sequence, struct message packet)
{
	for (struct field data; message_next(&packet, &data);) {
		for (struct field entry;
		     data.number == PACKET_INTERNED_DATA && message_next(&data.bytes, &entry);) {
			bool is_text =
				entry.number <= INTERNED_ANNOTATION_NAMES ||
				entry.number == INTERNED_GPU_NAMES ||
				(entry.number == INTERNED_ANNOTATION_STRINGS && reader->trace->keeps_details);
			if (!is_text && entry.number != INTERNED_GRAPHICS_CONTEXTS)
				continue;
			uint64_t key = interned_key(entry.number, message_find(entry.bytes, ENTRY_IID).value);
			*map_slot(&sequence->interned, key) =
				is_text ? perfetto_name(reader, message_find(entry.bytes, ENTRY_TEXT).bytes)
					: (uint32_t)message_find(entry.bytes, GRAPHICS_CONTEXT_PID).value;
		}
	}
}

static void take_defaults(struct sequence *sequence, struct message defaults)
{
	struct message of_events = message_find(defaults, DEFAULTS_TRACK_EVENT).bytes;
	struct field track = message_find(of_events, EVENT_TRACK_UUID);
	sequence->default_clock = (uint32_t)message_find(defaults, DEFAULTS_CLOCK_ID).value;
	sequence->has_default_track = track.number != 0;
	sequence->default_track = track.value;
	sequence->extra_tracks.count = sequence->extra_double_tracks.count = 0;
	perfetto_gather(of_events, EVENT_EXTRA_TRACKS, false, &sequence->extra_tracks);
	perfetto_gather(of_events, EVENT_EXTRA_DOUBLE_TRACKS, false, &sequence->extra_double_tracks);
}

static uint64_t count_packed(struct message bytes)
{
	uint64_t count = 0;
	for (uint64_t value; message_varint(&bytes, &value);)
		count++;
	return count;
}

static void take_ftrace(struct perfetto_reader *reader, struct sequence *sequence, struct message bundle)
{
	uint64_t *omissions = reader->trace->omissions;
	for (struct field field; message_next(&bundle, &field);) {
		struct field print = field.number == BUNDLE_EVENT ? message_find(field.bytes, FTRACE_PRINT)
		                                                  : (struct field){0};
		struct message text = perfetto_string(reader, message_find(print.bytes, PRINT_TEXT).bytes);
		int64_t time_ns = 0;
		if (field.number == BUNDLE_LOST_EVENTS)
			omissions[OMITTED_LOST_BY_TRACER] += field.value != 0;
		else if (field.number == BUNDLE_COMPACT_SCHED)
			omissions[OMITTED_KERNEL_EVENT] +=
				count_packed(message_find(field.bytes, COMPACT_SWITCH_TIMESTAMPS).bytes) +
				count_packed(message_find(field.bytes, COMPACT_WAKING_TIMESTAMPS).bytes);
		else if (!print.number)
			omissions[OMITTED_KERNEL_EVENT] += field.number == BUNDLE_EVENT;
		else if (perfetto_time(reader, sequence, TRACE_CLOCK_BOOTTIME,
		                       message_find(field.bytes, FTRACE_TIMESTAMP).value, &time_ns) &&
		         trace_time_is_sane(time_ns))
			markers_add(&reader->markers, (uint32_t)message_find(field.bytes, FTRACE_PID).value,
			            time_ns, (const char *)text.next, message_length(text));
		else
			omissions[OMITTED_BAD_VALUE]++;
	}
	omissions[OMITTED_MALFORMED] += message_is_damaged(bundle);
}

static void take_process_tree(struct perfetto_reader *reader, struct message tree)
{
	struct trace *trace = reader->trace;
	for (struct field listed; message_next(&tree, &listed);) {
		int32_t id = (int32_t)message_find(listed.bytes, LISTED_ID).value;
		if (listed.number == PROCESS_TREE_THREADS) {
			uint32_t thread = markers_thread(&reader->markers, id);
			uint32_t name =
				perfetto_name(reader, message_find(listed.bytes, LISTED_THREAD_NAME).bytes);
			trace->threads[thread].process = trace_process(
				trace, (int32_t)message_find(listed.bytes, LISTED_THREAD_PID).value);
			trace->threads[thread].name = name ? name : trace->threads[thread].name;
		}
		for (struct field field;
		     listed.number == PROCESS_TREE_PROCESSES && message_next(&listed.bytes, &field);) {
			uint32_t process = trace_process(trace, id);
			if (field.number == LISTED_COMMAND && !trace->processes[process].name)
				trace->processes[process].name = perfetto_name(reader, field.bytes);
		}
	}
}

static struct sequence *sequence_of(struct perfetto_reader *reader, uint64_t id)
{
	uint32_t index = map_number(&reader->sequence_index, id);
	if (index == reader->sequence_count)
		*ARRAY_APPEND(reader->sequences, reader->sequence_count) =
			(struct sequence){.id = id, .thread = TRACE_NONE};
	return &reader->sequences[index];
}

/* Returns whether the packet can be understood. */
static bool update_state(struct perfetto_reader *reader, struct sequence *sequence,
                         const struct packet *packet, struct message whole)
{
	if (packet->flags & SEQUENCE_STATE_CLEARED)
		clear_state(sequence);
	else if (packet->follows_loss)
		sequence->has_state = false;
	/* The first packet of every sequence says that it follows a loss. */
	reader->trace->omissions[OMITTED_LOST_BY_TRACER] += packet->follows_loss && sequence->has_begun;
	sequence->has_begun = true;
	if (packet->flags & SEQUENCE_NEEDS_STATE && !sequence->has_state)
		return false;
	if (packet->has_defaults)
		take_defaults(sequence, message_find(whole, PACKET_DEFAULTS).bytes);
	if (packet->has_interned)
		take_interned(reader, sequence, whole);
	return true;
}

static void take_packet(struct perfetto_reader *reader, struct sequence *sequence,
                        const struct packet *packet)
{
	struct message data = packet->data;
	struct packet_time time = {.is_given = packet->has_timestamp};
	uint32_t clock = TRACE_CLOCK_BOOTTIME;
	if (packet->clock)
		clock = packet->clock;
	else if (sequence->default_clock)
		clock = sequence->default_clock;
	bool is_event = packet->kind == PACKET_TRACK_EVENT || packet->kind == PACKET_GPU_COUNTERS ||
	                packet->kind == PACKET_GPU_STAGE;
	/* Any packet advances an incremental clock, but a snapshot sets it. */
	if (packet->has_timestamp && packet->kind != PACKET_CLOCK_SNAPSHOT &&
	    (is_event || clock >= FIRST_SEQUENCE_CLOCK))
		time.is_known = perfetto_time(reader, sequence, clock, packet->timestamp, &time.ns);
	switch (packet->kind) {
	case PACKET_TRACK_EVENT:
		perfetto_take_event(reader, sequence, data, time);
		break;
	case PACKET_TRACK_DESCRIPTOR:
		perfetto_take_descriptor(reader, data);
		break;
	case PACKET_CLOCK_SNAPSHOT:
		perfetto_take_snapshot(reader, sequence, data);
		break;
	case PACKET_THREAD_DESCRIPTOR:
		sequence->thread = perfetto_take_thread(reader, data);
		sequence->reference_us = message_find(data, THREAD_REFERENCE_US).value;
		break;
	case PACKET_PROCESS_DESCRIPTOR:
		perfetto_take_process(reader, data);
		break;
	case PACKET_FTRACE_EVENTS:
		take_ftrace(reader, sequence, data);
		break;
	case PACKET_GPU_COUNTERS:
		perfetto_take_gpu_counters(reader, data, time);
		break;
	case PACKET_GPU_STAGE:
		perfetto_take_gpu_stage(reader, sequence, data, time);
		break;
	case PACKET_PROCESS_TREE:
		take_process_tree(reader, data);
		break;
	default:
		reader->trace->omissions[OMITTED_OTHER_PACKET] += packet->kind != 0;
	}
}

static void read_packets(struct perfetto_reader *reader, struct input *input, size_t depth);

/* NOLINTBEGIN(misc-no-recursion): the depth is limited */
static void read_compressed(struct perfetto_reader *reader, const struct packet *packet, size_t depth)
{
	struct input *inner = packets_unpack(reader->input, packet->kind, packet->data);
	read_packets(reader, inner, depth);
	reader->trace->omissions[OMITTED_MALFORMED] += inner->has_failed || inner->is_cut;
	if (inner->is_past_limit)
		input_exceed(reader->input, "in a compressed packet: %s", inner->error.message);
	input_destroy(inner);
}

static void read_packets(struct perfetto_reader *reader, struct input *input, size_t depth)
{
	struct sequence *sequence = NULL;
	for (struct message whole = {0}; packets_next(input, &whole, &reader->trace->is_cut);) {
		struct packet packet = {0};
		bool ok = parse(whole, &packet);
		bool is_compressed = packets_is_compressed(packet.kind);
		if (depth > 0 && reader->input->has_failed)
			return;
		if (!ok || (is_compressed && depth == MAX_COMPRESSION_DEPTH)) {
			reader->trace->omissions[OMITTED_MALFORMED]++;
		} else if (is_compressed) {
			read_compressed(reader, &packet, depth + 1);
			sequence = NULL;
		} else {
			if (!sequence || sequence->id != packet.sequence_id)
				sequence = sequence_of(reader, packet.sequence_id);
			if (update_state(reader, sequence, &packet, whole))
				take_packet(reader, sequence, &packet);
			else
				reader->trace->omissions[OMITTED_LOST_STATE]++;
		}
	}
}
/* NOLINTEND(misc-no-recursion) */

void perfetto_read(struct input *input, struct trace *trace)
{
	struct perfetto_reader reader = {
		.trace = trace, .markers = {.trace = trace}, .input = input, .last_descriptor = TRACE_NONE};
	read_packets(&reader, input, 0);
	legacy_finish(trace, &reader.legacy);
	perfetto_finish_tracks(&reader);
	perfetto_finish_gpu_counters(&reader);
	perfetto_finish_clocks(&reader);
	for (size_t i = 0; i < reader.sequence_count; i++) {
		clear_state(&reader.sequences[i]);
		free(reader.sequences[i].clocks);
	}
	free(reader.sequences);
	map_finish(&reader.sequence_index);
	markers_finish(&reader.markers);
	text_finish(&reader.category);
	text_finish(&reader.arguments);
}
