/* Perfetto's GPU packets: samples of hardware counters, and the render stages on each queue. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "formats/trace/json_scan.h"
#include "formats/trace/perfetto_reader.h"

/* Older drivers list their names in an event. Those are kept like interned ones, in tables that are not read.
 */
enum {
	LISTED_QUEUES = 30,
	LISTED_STAGES = 31
};

static bool can_place(struct perfetto_reader *reader, struct packet_time time)
{
	if (!time.is_given)
		reader->trace->omissions[OMITTED_NO_TIME]++;
	else if (!time.is_known)
		reader->trace->omissions[OMITTED_UNKNOWN_CLOCK]++;
	else if (!trace_time_is_sane(time.ns))
		reader->trace->omissions[OMITTED_BAD_VALUE]++;
	return time.is_given && time.is_known && trace_time_is_sane(time.ns);
}

static uint32_t name_track(struct trace *trace, const char *prefix, uint32_t name, uint32_t gpu)
{
	AUTO_FREE char *text = gpu ? string_format("%s%s (GPU %u)", prefix, trace_name(trace, name), gpu)
	                           : string_format("%s%s", prefix, trace_name(trace, name));
	return names_add_string(&trace->names, text);
}

static void close_counter(struct trace *trace, const struct gpu_counter *counter)
{
	struct track *track = &trace->tracks[counter->track];
	if (counter->has_sample && track->count > 0)
		track_add_value(track, counter->last_ns, counter->last_value);
}

/* A producer describes its counters again whenever it clears its state. */
static void describe_counter(struct perfetto_reader *reader, uint32_t gpu, struct message spec)
{
	struct trace *trace = reader->trace;
	uint32_t name = perfetto_name(reader, message_find(spec, GPU_SPEC_NAME).bytes);
	uint32_t track = trace_named_track(trace, TRACK_COUNTER, TRACE_NONE,
	                                   name_track(trace, TRACK_OF_GPU_COUNTER, name, gpu));
	uint32_t index =
		map_number(&reader->gpu_counter_index, hash_pair(gpu, message_find(spec, GPU_SPEC_ID).value));
	if (index == reader->gpu_counter_count)
		ARRAY_APPEND(reader->gpu_counters, reader->gpu_counter_count)->track = track;
	if (reader->gpu_counters[index].track == track)
		return;
	close_counter(trace, &reader->gpu_counters[index]);
	reader->gpu_counters[index] = (struct gpu_counter){.track = track};
}

/* A track's value holds from its time on, so it is put at the sample before. The first has no place. */
static void take_sample(struct perfetto_reader *reader, uint32_t gpu, struct message sample, int64_t time_ns)
{
	uint32_t index = map_get(&reader->gpu_counter_index,
	                         hash_pair(gpu, message_find(sample, GPU_SAMPLE_ID).value));
	struct field whole = message_find(sample, GPU_SAMPLE_INT);
	struct field real = message_find(sample, GPU_SAMPLE_DOUBLE);
	double value = NAN;
	if (whole.number)
		value = (double)(int64_t)whole.value;
	else if (real.number)
		value = field_double(real.value);
	if (index == MAP_ABSENT || !isfinite(value)) {
		reader->trace->omissions[index == MAP_ABSENT ? OMITTED_LOST_STATE : OMITTED_BAD_VALUE]++;
		return;
	}
	struct gpu_counter *counter = &reader->gpu_counters[index];
	if (counter->has_sample)
		track_add_value(&reader->trace->tracks[counter->track], counter->last_ns, value);
	counter->has_sample = true;
	counter->last_ns = time_ns;
	counter->last_value = value;
}

void perfetto_take_gpu_counters(struct perfetto_reader *reader, struct message event, struct packet_time time)
{
	uint32_t gpu = (uint32_t)message_find(event, GPU_COUNTERS_GPU_ID).value;
	struct message descriptor = message_find(event, GPU_COUNTERS_DESCRIPTOR).bytes;
	for (struct field spec; message_next(&descriptor, &spec);) {
		if (spec.number == GPU_DESCRIPTOR_SPECS)
			describe_counter(reader, gpu, spec.bytes);
	}
	for (struct field sample; message_next(&event, &sample);) {
		if (sample.number == GPU_COUNTERS_SAMPLES && can_place(reader, time))
			take_sample(reader, gpu, sample.bytes, time.ns);
	}
	reader->trace->omissions[OMITTED_MALFORMED] += message_is_damaged(event);
}

void perfetto_finish_gpu_counters(struct perfetto_reader *reader)
{
	for (size_t i = 0; i < reader->gpu_counter_count; i++)
		close_counter(reader->trace, &reader->gpu_counters[i]);
	free(reader->gpu_counters);
	map_finish(&reader->gpu_counter_index);
}

static void take_specifications(struct perfetto_reader *reader, struct sequence *sequence,
                                struct message lists)
{
	uint64_t queues = 0;
	uint64_t stages = 0;
	for (struct field field; message_next(&lists, &field);) {
		struct field first = message_find(field.bytes, SPECIFIED_NAME);
		if (field.number == SPECIFIED_QUEUES)
			*map_slot(&sequence->interned, interned_key(LISTED_QUEUES, queues++)) =
				perfetto_name(reader, first.bytes);
		else if (field.number == SPECIFIED_STAGES)
			*map_slot(&sequence->interned, interned_key(LISTED_STAGES, stages++)) =
				perfetto_name(reader, first.bytes);
		else if (field.number == SPECIFIED_CONTEXT)
			*map_slot(&sequence->interned,
			          interned_key(INTERNED_GRAPHICS_CONTEXTS, first.value)) =
				(uint32_t)message_find(field.bytes, GRAPHICS_CONTEXT_PID).value;
	}
}

/* The name of a queue or a stage, which is either interned or listed. */
static uint32_t find_name(struct perfetto_reader *reader, const struct sequence *sequence, struct field iid,
                          uint32_t list, struct field id)
{
	uint64_t key =
		iid.number ? interned_key(INTERNED_GPU_NAMES, iid.value) : interned_key(list, id.value);
	uint32_t name = map_get(&sequence->interned, key);
	if (name != MAP_ABSENT)
		return name;
	AUTO_FREE char *text = string_format("%s %" PRIu64, list == LISTED_QUEUES ? "queue" : "stage",
	                                     iid.number ? iid.value : id.value);
	reader->trace->omissions[DOUBTED_NAME]++;
	return names_add_string(&reader->trace->names, text);
}

static void quote(struct perfetto_reader *reader, struct message bytes)
{
	bytes = perfetto_string(reader, bytes);
	json_quote(&reader->arguments, (const char *)bytes.next, message_length(bytes));
}

static uint32_t take_extra_data(struct perfetto_reader *reader, struct message event)
{
	static const char category[] = "gpu";
	reader->arguments.length = 0;
	for (struct field field; message_next(&event, &field);) {
		if (field.number != STAGE_EXTRA_DATA)
			continue;
		text_add(&reader->arguments, reader->arguments.length ? "," : "");
		quote(reader, message_find(field.bytes, EXTRA_NAME).bytes);
		text_add_char(&reader->arguments, ':');
		quote(reader, message_find(field.bytes, EXTRA_VALUE).bytes);
	}
	return trace_add_detail(reader->trace,
	                        &(struct detail){.category = category,
	                                         .category_length = sizeof(category) - 1,
	                                         .arguments = text_string(&reader->arguments),
	                                         .arguments_length = reader->arguments.length});
}

void perfetto_take_gpu_stage(struct perfetto_reader *reader, struct sequence *sequence, struct message event,
                             struct packet_time time)
{
	struct trace *trace = reader->trace;
	take_specifications(reader, sequence, message_find(event, STAGE_SPECIFICATIONS).bytes);
	if (!message_find(event, STAGE_EVENT_ID).number || !can_place(reader, time))
		return;
	uint64_t duration_ns = message_find(event, STAGE_DURATION).value;
	if (duration_ns > TRACE_LONGEST_NS) {
		trace->omissions[OMITTED_BAD_VALUE]++;
		return;
	}
	struct slice slice = {.start_ns = time.ns,
	                      .duration_ns = (int64_t)duration_ns,
	                      .name = perfetto_name(reader, message_find(event, STAGE_NAME).bytes)};
	if (!slice.name)
		slice.name = find_name(reader, sequence, message_find(event, STAGE_IID), LISTED_STAGES,
		                       message_find(event, STAGE_ID));
	if (trace->keeps_details)
		slice.detail = take_extra_data(reader, event);
	uint32_t queue = find_name(reader, sequence, message_find(event, STAGE_QUEUE_IID), LISTED_QUEUES,
	                           message_find(event, STAGE_QUEUE_ID));
	uint32_t pid = map_get(&sequence->interned, interned_key(INTERNED_GRAPHICS_CONTEXTS,
	                                                         message_find(event, STAGE_CONTEXT).value));
	uint32_t process = pid == MAP_ABSENT ? TRACE_NONE : trace_process(trace, pid);
	uint32_t gpu = (uint32_t)message_find(event, STAGE_GPU_ID).value;
	uint32_t track = trace_named_track(trace, TRACK_ASYNC, process,
	                                   name_track(trace, TRACK_OF_GPU_QUEUE, queue, gpu));
	track_add_slice(&trace->tracks[track], &slice);
}
