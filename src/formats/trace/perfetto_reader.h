/* Declares the state and the functions that the parts of the Perfetto reader share. */
#pragma once

#include "formats/trace/legacy.h"
#include "formats/trace/markers.h"
#include "formats/trace/perfetto_fields.h"
#include "formats/trace/perfetto_packets.h"

/* A clock that belongs to one sequence, as of its latest snapshot. */
struct sequence_clock {
	uint32_t id;
	bool is_incremental;
	uint64_t unit_ns;
	uint64_t last;   /* reading, in its own unit */
	uint32_t via;    /* the global clock that the snapshot ties it to, or 0 */
	uint64_t via_ns; /* that clock's reading when this one read 0, modulo 2^64 */
};

struct clock_tie {
	int64_t reading_ns, offset_ns; /* from this reading on, add the offset for the trace's time */
};

struct global_clock {
	uint64_t unit_ns;
	struct clock_tie *ties;
	size_t tie_count;
};

struct uuids {
	uint64_t *items;
	size_t count;
};

struct sequence {
	uint64_t id;
	bool has_begun, has_state;
	/* All of this is forgotten when the state is cleared. */
	struct map interned; /* table and id to name */
	struct map totals;   /* an incremental counter's uuid to its place in `total_values` */
	double *total_values;
	size_t total_count;
	uint32_t default_clock;
	bool has_default_track;
	uint64_t default_track;
	struct uuids extra_tracks, extra_double_tracks;
	/* Writers from before track descriptors have one thread a sequence, and times as deltas. */
	uint32_t thread;
	uint64_t reference_us;
	struct sequence_clock *clocks;
	size_t clock_count;
};

/* What is known of a track's uuid. */
struct descriptor {
	uint64_t parent_uuid;
	uint32_t name, process, thread;
	uint32_t track; /* in the model, once it has an event */
	bool is_described, is_counter, is_thread_clock, is_incremental;
	double multiplier;
};

/* A sample tells of the time since the one before it. */
struct gpu_counter {
	uint32_t track;
	bool has_sample;
	int64_t last_ns;
	double last_value;
};

struct perfetto_reader {
	struct trace *trace;
	struct markers markers;
	struct input *input; /* the file, which holds any error */
	struct legacy_state legacy;
	struct map sequence_index, descriptor_index, clock_index, sibling_tracks;
	struct sequence *sequences;
	size_t sequence_count;
	struct descriptor *descriptors;
	size_t descriptor_count;
	uint64_t last_uuid;
	uint32_t last_descriptor; /* TRACE_NONE at first */
	struct global_clock *clocks;
	size_t clock_count;
	uint32_t trace_clock; /* 0 until a snapshot or an event decides it */
	bool has_primary_clock;
	struct map gpu_counter_index;
	struct gpu_counter *gpu_counters;
	size_t gpu_counter_count;
	struct text category, arguments;
};

/* A packet's own time. */
struct packet_time {
	bool is_given, is_known;
	int64_t ns;
};

void perfetto_take_snapshot(struct perfetto_reader *reader, struct sequence *sequence,
                            struct message snapshot);
/* A reading as the trace's time. It advances an incremental clock. */
bool perfetto_time(struct perfetto_reader *reader, struct sequence *sequence, uint32_t clock,
                   uint64_t reading, int64_t *ns);
void perfetto_finish_clocks(struct perfetto_reader *reader);

void perfetto_take_descriptor(struct perfetto_reader *reader, struct message descriptor);
uint32_t perfetto_take_process(struct perfetto_reader *reader, struct message process);
uint32_t perfetto_take_thread(struct perfetto_reader *reader, struct message thread);
/* The pointer is valid until the next call. */
struct descriptor *perfetto_descriptor(struct perfetto_reader *reader, uint64_t uuid);
/* The model's track, or TRACE_NONE if the uuid is known as the other kind. */
uint32_t perfetto_track(struct perfetto_reader *reader, struct descriptor *descriptor, bool is_counter);
/* Descriptors may come after their events, so tracks learn their names and owners at the end. */
void perfetto_finish_tracks(struct perfetto_reader *reader);

void perfetto_take_event(struct perfetto_reader *reader, struct sequence *sequence, struct message event,
                         struct packet_time time);
/* An event's categories, joined, and with `with_arguments` its annotations as JSON, in the reader's texts. */
void perfetto_describe(struct perfetto_reader *reader, const struct sequence *sequence, struct message event,
                       bool with_arguments);
/* GPU hardware counters and render stages, as Mesa's producers write them. */
void perfetto_take_gpu_counters(struct perfetto_reader *reader, struct message event,
                                struct packet_time time);
void perfetto_take_gpu_stage(struct perfetto_reader *reader, struct sequence *sequence, struct message event,
                             struct packet_time time);
void perfetto_finish_gpu_counters(struct perfetto_reader *reader);

/* The values of a repeated number, packed or not. */
void perfetto_gather(struct message message, uint32_t number, bool is_fixed, struct uuids *into);

static inline uint64_t interned_key(uint32_t table, uint64_t iid)
{
	return iid * 32 + table;
}

/* Returns the string as it is. If it is past the limit, this fails the input and returns an empty one. */
static inline struct message perfetto_string(struct perfetto_reader *reader, struct message bytes)
{
	if (message_length(bytes) <= INPUT_LONGEST_LINE)
		return bytes;
	input_exceed(reader->input, INPUT_STRING_TOO_LONG);
	return message_of(bytes.next, 0);
}

static inline uint32_t perfetto_name(struct perfetto_reader *reader, struct message bytes)
{
	bytes = perfetto_string(reader, bytes);
	return names_add(&reader->trace->names, (const char *)bytes.next, message_length(bytes));
}
