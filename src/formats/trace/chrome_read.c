/* Chrome's JSON traces: an array of events, alone or in an object. Real ones are often not valid JSON. */
#include <inttypes.h>

#include "base/memory.h"
#include "formats/trace/chrome_event.h"
#include "formats/trace/chrome_names.h"
#include "formats/trace/files.h"

#define PHASE_KEY "\"ph\":"

enum {
	MAX_EVENT_MEBIBYTES = 256,
	/* Of what stands beside the events, such as all of a kernel trace in one string. */
	MAX_MEMBER_MEBIBYTES = 1024,
	QUOTED_BYTES = 24
};

struct reader {
	struct input *input;
	struct trace *trace;
	struct scan scan;
	struct chrome_events events;
	uint64_t event_count;
};

/* A crash can leave zeros in place of a file's end. */
static bool only_zeros_follow(struct input *input, const char *at)
{
	do {
		while (at < input->end && !*at)
			at++;
		if (at < input->end)
			return false;
		input->next = input->end;
		input_extend(input);
		at = input->next;
	} while (input_length(input) > 0);
	return true;
}

static bool is_in_html(const struct reader *reader)
{
	return !string_equal(reader->trace->format, "chrome-json");
}

static bool holds_several_events(const struct input *input)
{
	const char *first = memmem(input->next, input_length(input), PHASE_KEY, strlen(PHASE_KEY));
	return first && memmem(first + 1, (size_t)(input->end - first - 1), PHASE_KEY, strlen(PHASE_KEY));
}

/* Checks the size of the value that runs from the input's position to `end`. */
static inline bool is_within(struct reader *reader, const char *end, unsigned max_mebibytes)
{
	if ((size_t)(end - reader->input->next) <= (size_t)max_mebibytes << 20)
		return true;
	return input_exceed(reader->input, "after event %" PRIu64 ": a value is over the limit of %u MiB",
	                    reader->event_count, max_mebibytes);
}

/* After a scan has stopped: whether there is more input, with which to try it again. */
static bool recover(struct reader *reader, unsigned max_mebibytes)
{
	struct input *input = reader->input;
	const char *at = reader->scan.stopped_at;
	uint64_t offset = input_offset(input, at);
	AUTO_FREE char *quote = string_copy_part(at, strnlen(at, QUOTED_BYTES));
	if (!reader->scan.is_over_limit && at == input->end) {
		if (!is_within(reader, input->end, max_mebibytes))
			return false;
		if (input_extend(input))
			return true;
		if (holds_several_events(input))
			return input_fail(
				input, "byte %" PRIu64 ", after event %" PRIu64 ": a bracket is never closed",
				input_offset(input, input->next) + 1, reader->event_count);
		reader->trace->is_cut = true;
		return false;
	}
	if (!reader->scan.is_over_limit && only_zeros_follow(input, at)) {
		reader->trace->is_cut = true;
		return false;
	}
	return input_fail(input, "byte %" PRIu64 ", after event %" PRIu64 ": %s at \"%s\"", offset + 1,
	                  reader->event_count, reader->scan.problem, quote);
}

/* The first byte of the next item; 0 at the end. */
static char next_item(struct input *input)
{
	do {
		input->next += scan_separator(input->next) - input->next;
	} while (input->next == input->end && input_extend(input));
	return *input->next;
}

/* After the opening bracket. Returns whether the closing one came, which is optional. */
static bool read_events(struct reader *reader)
{
	struct input *input = reader->input;
	struct chrome_event event;
	struct token other;
	for (char first; (first = next_item(input)) != ']';) {
		if (input->next == input->end || (first == '<' && is_in_html(reader)))
			return false;
		/* A joined file, after one that lacked its closing bracket. */
		if (first == '[' && *scan_blanks(input->next + 1) == '{') {
			input->next++;
			continue;
		}
		const char *after = NULL;
		if (first == '{')
			after = chrome_event_scan(&reader->events, &reader->scan, input->next, &event);
		else
			after = scan_value(&reader->scan, input->next, &other);
		if (!after) {
			if (!recover(reader, MAX_EVENT_MEBIBYTES))
				return false;
			continue;
		}
		if (!is_within(reader, after, MAX_EVENT_MEBIBYTES))
			return false;
		if (first == '{')
			chrome_event_add(&reader->events, &event);
		else
			reader->trace->omissions[OMITTED_MALFORMED]++;
		reader->event_count++;
		input->next += after - input->next;
	}
	input->next++;
	return true;
}

static void read_system_events(struct reader *reader, const struct token *value)
{
	struct token text = token_unescape(value, &reader->events.spare);
	struct input *lines = input_of_bytes(text.text, text.length);
	bool was_cut = reader->trace->is_cut;
	ftrace_read(lines, reader->trace);
	reader->trace->is_cut = was_cut;
	if (lines->has_failed)
		input_fail(reader->input, "systemTraceEvents: %s", lines->error.message);
	input_destroy(lines);
}

static void read_clocks(struct trace *trace, const struct token *metadata)
{
	struct token domain = token_member(metadata, CHROME_CLOCK_DOMAIN);
	struct token offsets = token_member(metadata, CHROME_CLOCK_OFFSETS);
	if (token_is(&domain, CHROME_MONOTONIC)) {
		trace->clock = TRACE_CLOCK_MONOTONIC;
		trace_set_clock(trace, trace->clock, 0);
	}
	for (size_t clock = 0; clock < TRACE_CLOCK_COUNT; clock++) {
		if (!chrome_clock_name(clock))
			continue;
		struct token offset = token_member(&offsets, chrome_clock_name(clock));
		int64_t offset_ns = 0;
		if (token_scaled(&offset, 0, &offset_ns))
			trace_set_clock(trace, clock, offset_ns);
	}
}

static void take_member(struct reader *reader, const struct token *key, const struct token *value)
{
	int64_t base_ns = 0;
	if (token_is(key, "systemTraceEvents") && value->is_string)
		read_system_events(reader, value);
	else if (token_is(key, "metadata"))
		read_clocks(reader->trace, value);
	else if (token_is(key, "baseTimeNanoseconds") && token_scaled(value, 0, &base_ns))
		trace_set_clock(reader->trace, TRACE_CLOCK_REALTIME, base_ns);
	else if (token_is(key, "samples") && value->length > 2)
		reader->trace->omissions[OMITTED_OTHER_EVENT]++;
}

/* After the opening brace. Returns whether it had events. */
static bool read_object(struct reader *reader)
{
	struct input *input = reader->input;
	bool has_events = false;
	while (next_item(input) != '}' && !input->has_failed) {
		struct token key = {0};
		struct token value;
		const char *at = scan_key(&reader->scan, input->next, &key);
		has_events =
			has_events || token_is(&key, "traceEvents") || token_is(&key, "systemTraceEvents");
		if (at && *at == '[' && token_is(&key, "traceEvents")) {
			input->next += at + 1 - input->next;
			if (read_events(reader))
				continue;
			reader->trace->is_cut = true;
			return true;
		}
		/* All of a kernel trace can be in one string. */
		reader->scan.allows_long_strings = token_is(&key, "systemTraceEvents");
		if (at)
			at = scan_value(&reader->scan, at, &value);
		reader->scan.allows_long_strings = false;
		if (!at) {
			if (!recover(reader, MAX_MEMBER_MEBIBYTES))
				return has_events;
			continue;
		}
		if (!is_within(reader, at, MAX_MEMBER_MEBIBYTES))
			return has_events;
		take_member(reader, &key, &value);
		input->next += at - input->next;
	}
	input->next += *input->next == '}';
	return has_events;
}

/* Skips a zero byte or the rest of a line. Returns whether there was anything to skip. */
static bool skip_other_text(struct reader *reader)
{
	struct input *input = reader->input;
	size_t length = 0;
	bool is_whole = true;
	if (!*input->next) {
		input->next++;
		return true;
	}
	char *line = input_line(input, &length, &is_whole);
	if (line && strstr(line, PHASE_KEY))
		return input_fail(input, "after event %" PRIu64 ": events follow other text in one line",
		                  reader->event_count);
	reader->trace->omissions[OMITTED_OTHER_LINE]++;
	return line != NULL;
}

void chrome_read(struct input *input, struct trace *trace)
{
	struct reader reader = {.input = input, .trace = trace, .events = {.trace = trace}};
	bool has_events = false;
	/* Files may have been joined, with other text between them. */
	for (char first = next_item(input); !input->has_failed && !trace->is_cut && input->next < input->end;
	     first = next_item(input)) {
		if (first != '[' && first != '{') {
			if (is_in_html(&reader))
				break;
			if (!skip_other_text(&reader))
				break;
			continue;
		}
		input->next++;
		bool has_more = true;
		if (first == '[')
			read_events(&reader);
		else
			has_more = read_object(&reader);
		trace->omissions[OMITTED_OTHER_EVENT] += has_events && !has_more;
		has_events = has_events || has_more;
	}
	if (!has_events && string_equal(trace->format, "chrome-json"))
		input_fail(input, "it is JSON without \"traceEvents\"");
	if (reader.event_count > 0 && reader.event_count == trace->omissions[OMITTED_MALFORMED])
		input_fail(input, "it is JSON, but none of its items is a trace event with a \"ph\"");
	legacy_finish(trace, &reader.events.legacy);
	text_finish(&reader.events.spare);
}
