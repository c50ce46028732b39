/* Writes Chrome's JSON, an event a line. Times keep their nanoseconds as decimals. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "formats/trace/arguments.h"
#include "formats/trace/chrome_names.h"
#include "formats/trace/files.h"
#include "formats/trace/json_scan.h"
#include "formats/trace/lanes.h"

struct writer {
	const struct trace *trace;
	struct sink *sink;
	struct text *out;
	bool has_begun;
	const struct track *track;
	char *owner; /* the track's pid and tid, as members */
	char *label;
	uint64_t id;
};

static void put_name(struct writer *writer, const char *key, uint32_t name)
{
	const char *text = trace_name(writer->trace, name);
	text_add(writer->out, key);
	json_quote(writer->out, text, strlen(text));
}

static void put_time(struct text *out, const char *key, int64_t ns)
{
	text_printf(out, "%s%s%" PRId64, key, ns < 0 ? "-" : "", imaxabs(ns) / 1000);
	if (ns % 1000)
		text_printf(out, ".%03d", (int)(imaxabs(ns) % 1000));
}

static void open_event(struct writer *writer, char phase, const char *owner)
{
	sink_step(writer->sink);
	text_add(writer->out, writer->has_begun ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	text_add_char(writer->out, phase);
	text_add(writer->out, "\",");
	text_add(writer->out, owner);
	writer->has_begun = true;
}

static void put_category(struct writer *writer, uint32_t slice)
{
	struct detail detail = trace_detail(writer->trace, writer->track, slice);
	/* Viewers drop asynchronous events that have none. */
	if (detail.category_length == 0 && writer->track->kind == TRACK_THREAD)
		return;
	text_add(writer->out, ",\"cat\":");
	json_quote(writer->out, detail.category, detail.category_length);
}

static void put_arguments(struct writer *writer, uint32_t slice)
{
	struct detail detail = trace_detail(writer->trace, writer->track, slice);
	json_t *arguments = arguments_parse(&detail);
	AUTO_FREE char *text = arguments ? json_dumps(arguments, JSON_COMPACT) : NULL;
	if (text)
		text_printf(writer->out, ",\"args\":%s", text);
	json_decref(arguments);
}

static void write_thread_slice(struct writer *writer, uint32_t slice)
{
	int64_t duration_ns = writer->track->duration_ns[slice];
	int phase = 0;
	if (duration_ns >= 0)
		phase = 'X';
	else if (duration_ns == SLICE_INSTANT)
		phase = 'i';
	else
		phase = 'B';
	open_event(writer, (char)phase, writer->owner);
	put_time(writer->out, ",\"ts\":", writer->track->start_ns[slice]);
	if (duration_ns >= 0)
		put_time(writer->out, ",\"dur\":", duration_ns);
	put_name(writer, ",\"name\":", writer->track->names[slice]);
	put_category(writer, slice);
	put_arguments(writer, slice);
	text_add_char(writer->out, '}');
}

/* The track's name goes as the scope of the id. */
static void write_async_event(void *self, const struct lane_event *event)
{
	struct writer *writer = self;
	const struct track *track = writer->track;
	writer->id += !event->is_end && event->is_outermost;
	int phase = 0;
	if (event->is_end)
		phase = 'e';
	else if (track->duration_ns[event->slice] == SLICE_INSTANT)
		phase = 'n';
	else
		phase = 'b';
	open_event(writer, (char)phase, writer->owner);
	put_time(writer->out, ",\"ts\":", event->time_ns);
	put_name(writer, ",\"name\":", track->names[event->slice]);
	put_category(writer, event->slice);
	text_add(writer->out, ",\"scope\":");
	json_quote(writer->out, writer->label, strlen(writer->label));
	text_printf(writer->out, ",\"id2\":{\"%s\":\"0x%" PRIx64 "\"}",
	            track_process(writer->trace, track) == TRACE_NONE ? "global" : "local", writer->id);
	if (!event->is_end)
		put_arguments(writer, event->slice);
	text_add_char(writer->out, '}');
}

static void write_value(struct writer *writer, size_t index)
{
	open_event(writer, 'C', writer->owner);
	put_time(writer->out, ",\"ts\":", writer->track->start_ns[index]);
	put_name(writer, ",\"name\":", writer->track->name);
	text_add(writer->out, ",\"args\":{\"value\":");
	json_add_number(writer->out, writer->track->values[index]);
	text_add(writer->out, "}}");
}

static char *owner_of(const struct trace *trace, uint32_t process, uint32_t thread)
{
	int64_t tid = thread == TRACE_NONE ? 0 : trace->threads[thread].tid;
	int64_t pid = process == TRACE_NONE ? tid : trace->processes[process].pid;
	return string_format("\"pid\":%" PRId64 ",\"tid\":%" PRId64, pid, thread == TRACE_NONE ? pid : tid);
}

static void write_name(struct writer *writer, const char *kind, uint32_t process, uint32_t thread,
                       uint32_t name)
{
	if (!name)
		return;
	AUTO_FREE char *owner = owner_of(writer->trace, process, thread);
	open_event(writer, 'M', owner);
	text_printf(writer->out, ",\"name\":\"%s\",\"args\":{", kind);
	put_name(writer, "\"name\":", name);
	text_add(writer->out, "}}");
}

static void write_head(const struct trace *trace, struct text *out)
{
	const char *separator = "";
	text_add(out, "{\"displayTimeUnit\":\"ns\",\"metadata\":{");
	if (trace->is_converted)
		text_add(out, "\"origin\":\"" TRACE_CONVERTED_MARK "\",");
	if (trace->clock == TRACE_CLOCK_MONOTONIC)
		text_add(out, "\"" CHROME_CLOCK_DOMAIN "\":\"" CHROME_MONOTONIC "\",");
	text_add(out, "\"" CHROME_CLOCK_OFFSETS "\":{");
	for (size_t clock = 0; clock < TRACE_CLOCK_COUNT; clock++) {
		if (!trace->knows_clock[clock] || !chrome_clock_name(clock))
			continue;
		text_printf(out, "%s\"%s\":\"%" PRId64 "\"", separator, chrome_clock_name(clock),
		            trace->clock_offsets_ns[clock]);
		separator = ",";
	}
	text_add(out, "}},\"traceEvents\":[");
}

void chrome_write(const struct trace *trace, struct sink *sink)
{
	struct writer writer = {.trace = trace, .sink = sink, .out = &sink->text};
	write_head(trace, writer.out);
	for (uint32_t i = 0; i < trace->process_count; i++)
		write_name(&writer, "process_name", i, TRACE_NONE, trace->processes[i].name);
	for (uint32_t i = 0; i < trace->thread_count; i++)
		write_name(&writer, "thread_name", trace->threads[i].process, i, trace->threads[i].name);
	for (size_t t = 0; t < trace->track_count; t++) {
		const struct track *track = writer.track = &trace->tracks[t];
		writer.owner = owner_of(trace, track_process(trace, track), track->thread);
		writer.label = track_label(trace, track);
		if (track->kind == TRACK_ASYNC)
			lanes_walk(track, write_async_event, &writer);
		for (uint32_t i = 0; track->kind != TRACK_ASYNC && i < track->count; i++) {
			if (track->kind == TRACK_COUNTER)
				write_value(&writer, i);
			else
				write_thread_slice(&writer, i);
		}
		free(writer.owner);
		free(writer.label);
	}
	text_add(writer.out, "\n]}\n");
}
