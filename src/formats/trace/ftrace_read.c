/* ftrace's text: "TASK-TID [(TGID)] [CPU] [FLAGS] SECONDS: EVENT: TEXT", alone or inside systrace's HTML. */
#include <ctype.h>
#include <stdlib.h>

#include "formats/trace/files.h"
#include "formats/trace/json_scan.h"
#include "formats/trace/markers.h"

#define ENTRIES "# entries-in-buffer/entries-written:"
#define DIGITS "0123456789"
#define MARKER_EVENT "tracing_mark_write:"

enum {
	SECOND_DECIMALS = 9,
	/* Other text may come first, but not this much. */
	MAX_LINES_BEFORE_ANY = 1000
};

struct event_line {
	struct token task;
	int64_t tid, pid; /* the pid may be 0 */
	int64_t time_ns;
	const char *event;
	bool is_counted; /* the clock is not in seconds */
};

static const char *back_over(const char *start, const char *at, const char *bytes)
{
	while (at > start && strchr(bytes, at[-1]))
		at--;
	return at;
}

/* What stands before the CPU's bracket. */
static bool parse_task(const char *line, const char *bracket, struct event_line *parsed)
{
	const char *end = back_over(line, bracket, " ");
	if (end > line && end[-1] == ')') {
		const char *digits = back_over(line, end - 1, DIGITS);
		const char *open = back_over(line, digits, " -");
		if (!token_scaled(&(struct token){digits, (size_t)(end - 1 - digits)}, 0, &parsed->pid))
			parsed->pid = 0;
		if (open == line || open[-1] != '(')
			return false;
		end = back_over(line, open - 1, " ");
	}
	const char *digits = back_over(line, end, DIGITS);
	if (digits == line || digits[-1] != '-')
		return false;
	parsed->task = (struct token){line, (size_t)(digits - 1 - line)};
	return token_scaled(&(struct token){digits, (size_t)(end - digits)}, 0, &parsed->tid);
}

static bool parse_line(const char *line, struct event_line *parsed)
{
	/* A task's name may hold brackets too. */
	for (const char *bracket = line; (bracket = strchr(bracket, '[')); bracket++) {
		const char *close = bracket + 1 + strspn(bracket + 1, DIGITS);
		if (close == bracket + 1 || *close != ']' || !parse_task(line, bracket, parsed))
			continue;
		const char *colon = strchr(close, ':');
		const char *seconds = colon ? back_over(close, colon, DIGITS ".") : NULL;
		if (!colon)
			return false;
		/* Clocks that count have no point. */
		bool has_point = memchr(seconds, '.', (size_t)(colon - seconds));
		parsed->is_counted = !has_point;
		parsed->event = scan_blanks(colon + 1);
		struct token time = {seconds, (size_t)(colon - seconds)};
		if (!token_scaled(&time, has_point ? SECOND_DECIMALS : 0, &parsed->time_ns))
			return false;
		return trace_time_is_sane(parsed->time_ns);
	}
	return false;
}

/* trace-cmd puts "print:" first, and kernels that hide their symbols print an address of 0. */
static const char *marker_text(const char *event)
{
	if (string_starts_with(event, "print:"))
		event = scan_blanks(event + strlen("print:"));
	if (string_starts_with(event, MARKER_EVENT))
		return scan_blanks(event + strlen(MARKER_EVENT));
	return string_starts_with(event, "0:") ? scan_blanks(event + 2) : NULL;
}

static bool tells_of_overrun(const char *line)
{
	char *slash = NULL;
	if (!string_starts_with(line, ENTRIES))
		return false;
	uint64_t kept = strtoull(line + strlen(ENTRIES), &slash, 10);
	return *slash == '/' && kept < strtoull(slash + 1, NULL, 10);
}

bool markers_add_line(struct markers *markers, const char *line, size_t length)
{
	struct trace *trace = markers->trace;
	struct event_line parsed = {0};
	const char *start = scan_blanks(line);
	trace->omissions[OMITTED_LOST_BY_TRACER] += tells_of_overrun(start);
	if (!*start || *start == '#')
		return string_starts_with(start, "# tracer:");
	if (!parse_line(start, &parsed)) {
		bool is_loss = string_starts_with(start, "CPU:") &&
		               (strstr(start, "LOST") || strstr(start, "DROPPED"));
		trace->omissions[is_loss ? OMITTED_LOST_BY_TRACER : OMITTED_OTHER_LINE]++;
		if (is_loss)
			markers_note_loss(markers);
		return false;
	}
	const char *text = marker_text(parsed.event);
	if (!text) {
		trace->omissions[OMITTED_KERNEL_EVENT]++;
		return true;
	}
	trace->omissions[DOUBTED_UNIT] += parsed.is_counted;
	bool is_marker = text[0] && text[1] == '|';
	if (markers->shares_threads && is_marker &&
	    map_get(&markers->threads, (uint64_t)parsed.tid) == MAP_ABSENT)
		*map_slot(&markers->threads, (uint64_t)parsed.tid) = trace_thread(
			trace, parsed.pid ? parsed.pid : strtoll(text + 2, NULL, 10), parsed.tid);
	uint32_t thread = markers_thread(markers, parsed.tid);
	if (!token_is(&parsed.task, "<...>") && !(markers->shares_threads && trace->threads[thread].name))
		trace->threads[thread].name = names_add(&trace->names, parsed.task.text, parsed.task.length);
	if (parsed.pid)
		trace->threads[thread].process = trace_process(trace, parsed.pid);
	markers_add(markers, parsed.tid, parsed.time_ns, text, (size_t)(line + length - text));
	uint32_t process = trace->threads[thread].process;
	if (process != TRACE_NONE && trace->processes[process].pid == parsed.tid &&
	    !trace->processes[process].name)
		trace->processes[process].name = trace->threads[thread].name;
	return true;
}

bool ftrace_read(struct input *input, struct trace *trace)
{
	struct markers markers = {.trace = trace};
	bool has_found = false;
	bool is_whole = true;
	size_t length = 0;
	size_t count = 0;
	while (has_found || count++ < MAX_LINES_BEFORE_ANY) {
		char *line = input_line(input, &length, &is_whole);
		if (!line)
			break;
		struct event_line parsed = {0};
		const char *text = NULL;
		if (!is_whole && parse_line(line, &parsed))
			text = marker_text(parsed.event);
		/* Without its newline, a name or a value may be cut short. An end has neither. */
		bool is_end = text && *text == 'E';
		if (!is_whole && *scan_blanks(line) && !is_end)
			trace->is_cut = true;
		else if (markers_add_line(&markers, line, length))
			has_found = true;
	}
	markers_finish(&markers);
	return has_found;
}

static bool json_follows(struct input *input)
{
	enum {
		REACH = 256
	};
	input_need(input, REACH);
	const char *first = scan_blanks(input->next);
	return *first == '{' || *first == '[';
}

/* The page has blocks of ftrace text or JSON. Old ones have a script's string, with "\n\" after each line. */
bool systrace_html_read(struct input *input, struct trace *trace)
{
	struct markers markers = {.trace = trace};
	const char *closing = NULL;
	bool has_found = false;
	bool is_whole = true;
	size_t length = 0;
	for (char *line; (line = input_line(input, &length, &is_whole));) {
		if (!closing) {
			const char *start = scan_blanks(line);
			if (string_starts_with(start, "<script class=\"trace-data\""))
				closing = "</script>";
			else if (string_starts_with(start, "var linuxPerfData = \""))
				closing = "\";";
			else
				closing = NULL;
			has_found = has_found || closing;
			if (closing && json_follows(input))
				chrome_read(input, trace);
			continue;
		}
		if (*closing == '"' && string_ends_with(line, "\\n\\")) {
			length -= 3;
			line[length] = '\0';
		} else if (strstr(line, closing)) {
			length = (size_t)(strstr(line, closing) - line);
			line[length] = '\0';
			if (*closing == '"' && string_ends_with(line, "\\n")) {
				length -= 2;
				line[length] = '\0';
			}
			closing = NULL;
		}
		if (is_whole || !closing)
			markers_add_line(&markers, line, length);
	}
	trace->is_cut = trace->is_cut || closing;
	markers_finish(&markers);
	return has_found;
}
