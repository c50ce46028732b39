#include "formats/trace/files.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/trace/numbered.h"
#include "formats/trace/protobuf.h"

#define ATRACE_BANNER "TRACE:\n"

enum {
	SNIFFED_BYTES = 1 << 16,
	SNIFFED_PACKETS = 8,
	BANNER_REACH = 256
};

static bool is_text(const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if ((unsigned char)bytes[i] < ' ' && !strchr("\t\n\r\f\033", bytes[i] ? bytes[i] : 'x'))
			return false;
	}
	return true;
}

/*
 * A packet's tag is a newline, so text can begin like a packet. The input counts as protobuf only if its
 * first bytes also hold a control character that text would not, and its first packet either parses or is cut
 * off. JSON or ftrace text that starts with an empty line does not count.
 */
static bool is_protobuf(const struct input *input)
{
	size_t length = MIN(input_length(input), (size_t)SNIFFED_BYTES);
	struct message rest = message_of(input->next, length);
	struct field packet;
	struct field field;
	size_t whole = 0;
	for (; whole < SNIFFED_PACKETS && rest.next < rest.end && *rest.next == '\n'; whole++) {
		if (!message_next(&rest, &packet))
			break;
		while (message_next(&packet.bytes, &field))
			continue;
		if (message_is_damaged(packet.bytes))
			break;
	}
	if (*input->next != '\n' || is_text(input->next, MIN(length, (size_t)BANNER_REACH)))
		return false;
	return whole > 0 || message_is_damaged(rest);
}

/* `atrace -z` prints some words, a banner, and then zlib data. */
static void unwrap_atrace(struct input *input)
{
	const char *banner = memmem(input->next, MIN(input_length(input), (size_t)BANNER_REACH),
	                            ATRACE_BANNER, strlen(ATRACE_BANNER));
	const char *data = banner ? banner + strlen(ATRACE_BANNER) : NULL;
	if (data && data[0] == 0x78 && (0x7800 + (unsigned char)data[1]) % 31 == 0) {
		input->next += data - input->next;
		input_decode(input, CODING_DEFLATE);
		input_need(input, SNIFFED_BYTES);
	}
}

/* Tells a task's name, as in "<idle>-0 [001]", from an HTML tag. */
static bool is_task_name(const char *text)
{
	const char *end = text + strcspn(text, ">\n");
	return *end == '>' && end[1] == '-' && end[2] >= '0' && end[2] <= '9';
}

static void read_by_content(struct input *input, struct trace *trace)
{
	input_need(input, SNIFFED_BYTES);
	unwrap_atrace(input);
	const char *first = input->next + strspn(input->next, " \t\r\n");
	if (first == input->end) {
		input_fail(input, "it is empty");
	} else if (is_protobuf(input)) {
		trace->format = "perfetto";
		perfetto_read(input, trace);
	} else if (*first == '[' || *first == '{') {
		trace->format = "chrome-json";
		chrome_read(input, trace);
	} else if (*first == '<' && !is_task_name(first)) {
		trace->format = "systrace-html";
		if (!systrace_html_read(input, trace))
			input_fail(input, "this HTML page holds no systrace data");
	} else {
		trace->format = "ftrace";
		bool is_ftrace = is_text(input->next, MIN(input_length(input), (size_t)BANNER_REACH));
		if (is_ftrace)
			is_ftrace = ftrace_read(input, trace);
		if (!is_ftrace)
			input_fail(input, "it is no Perfetto, Chrome JSON or ftrace trace");
	}
}

/* A run's own trace reports lost events among its findings, so they are counted from there. */
static void note_losses(struct trace *trace)
{
	for (const struct track *track = trace->tracks; track < trace->tracks + trace->track_count; track++) {
		bool has_findings = track_is_commentary(trace, track) &&
		                    string_equal(trace_name(trace, track->name), TRACK_OF_FINDINGS);
		for (size_t i = 0; has_findings && i < track->count; i++)
			trace->omissions[OMITTED_LOST_BY_TRACER] +=
				string_equal(trace_name(trace, track->names[i]), "events_lost");
	}
}

bool trace_read_input(struct input *input, struct trace *trace, struct error *error)
{
	read_by_content(input, trace);
	if (input->has_failed) {
		*error = input->error;
		return false;
	}
	trace->is_cut = trace->is_cut || input->is_cut;
	trace_seal(trace);
	note_losses(trace);
	if (!trace->keeps_details)
		trace_drop_frame_ids(trace);
	return true;
}

static char *find_file(const char *path, struct error *error)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode) || string_equal(path, "-"))
		return string_copy(path);
	AUTO_FREE char *file = path_join(path, RUN_TRACE);
	AUTO_FREE char *runs = path_join(path, "runs");
	if (file_exists(file))
		return string_copy(file);
	error_set(error, ERROR_INPUT, "%s has no " RUN_TRACE, path);
	if (file_exists(runs))
		error_hint(error, "it is a comparison: each folder in %s has a trace", runs);
	else
		error_hint(error, "give a trace file, or the folder of a finished run");
	return NULL;
}

bool trace_read(const char *path, bool keeps_details, struct trace *trace, struct error *error)
{
	*trace = (struct trace){.keeps_details = keeps_details};
	AUTO_FREE char *file = find_file(path, error);
	if (!file)
		return false;
	struct input *input = input_open(file, error);
	if (!input)
		return false;
	bool is_read = trace_read_input(input, trace, error);
	input_destroy(input);
	if (!is_read)
		return error_add_context(error, "%s", string_equal(file, "-") ? "standard input" : file);
	return true;
}

bool trace_write(const struct trace *trace, const char *path, enum trace_format format, struct error *error)
{
	struct sink sink;
	if (!sink_open(&sink, path, error))
		return false;
	if (format == TRACE_PERFETTO)
		perfetto_write(trace, &sink);
	else
		chrome_write(trace, &sink);
	return sink_close(&sink, error);
}
