#include "formats/trace/markers.h"

#include "base/memory.h"
#include "formats/trace/json_scan.h"

#define CLOCK_SYNC "trace_event_clock_sync: "

uint32_t markers_thread(struct markers *markers, int64_t tid)
{
	uint32_t *thread = map_slot(&markers->threads, (uint64_t)tid);
	if (*thread == MAP_ABSENT)
		*thread = trace_add_thread(markers->trace, TRACE_NONE, tid);
	return *thread;
}

/* Takes what comes before the first bar, or all. */
static struct token take_first(struct token *rest)
{
	const char *bar = memchr(rest->text, '|', rest->length);
	struct token part = {rest->text, bar ? (size_t)(bar - rest->text) : rest->length};
	rest->text += part.length + (bar != NULL);
	rest->length -= part.length + (bar != NULL);
	return part;
}

/* Takes what comes after the last bar, as names may hold bars. */
static struct token take_last(struct token *rest)
{
	const char *bar = memrchr(rest->text, '|', rest->length);
	struct token part = {bar ? bar + 1 : rest->text,
	                     bar ? (size_t)(rest->text + rest->length - bar - 1) : 0};
	rest->length -= bar ? part.length + 1 : 0;
	return part;
}

static uint32_t name_of(struct trace *trace, struct token token)
{
	return names_add(&trace->names, token.text, token.length);
}

static void add_value(struct trace *trace, uint32_t process, int64_t time_ns, struct token rest)
{
	double value = 0;
	struct token number = take_last(&rest);
	bool is_number = token_number(&number, &value);
	/* Chromium adds a category after the value. */
	if (!is_number) {
		number = take_last(&rest);
		is_number = token_number(&number, &value);
	}
	if (!is_number) {
		trace->omissions[OMITTED_BAD_VALUE]++;
		return;
	}
	uint32_t track = trace_named_track(trace, TRACK_COUNTER, process, name_of(trace, rest));
	track_add_value(&trace->tracks[track], time_ns, value);
}

/* S and F are named by their slice; G, H and N name a track first. */
static void add_async(struct markers *markers, char letter, uint32_t process, int64_t time_ns,
                      struct token rest)
{
	struct trace *trace = markers->trace;
	struct token cookie = {"", 0};
	if (letter != 'N')
		cookie = take_last(&rest);
	struct token title = rest;
	if (letter != 'S' && letter != 'F')
		title = take_first(&rest);
	uint32_t track = trace_named_track(trace, TRACK_ASYNC, process, name_of(trace, title));
	struct slice slice = {.start_ns = time_ns,
	                      .duration_ns = letter == 'N' ? SLICE_INSTANT : SLICE_UNCLOSED,
	                      .name = name_of(trace, rest)};
	slice.group = map_number(&markers->groups, hash_pair(track, hash_bytes(cookie.text, cookie.length)));
	if (letter == 'F' || letter == 'H')
		track_add_end(&trace->tracks[track], &slice);
	else
		track_add_slice(&trace->tracks[track], &slice);
}

static void take_clock(struct trace *trace, int64_t time_ns, struct token text)
{
	static const struct {
		const char *key;
		enum trace_clock clock;
		int decimals;
	} kinds[] = {{CLOCK_SYNC "parent_ts=", TRACE_CLOCK_MONOTONIC, 9},
	             {CLOCK_SYNC "realtime_ts=", TRACE_CLOCK_REALTIME, 6}};
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		size_t length = strlen(kinds[i].key);
		int64_t reading_ns = 0;
		if (text.length <= length || memcmp(text.text, kinds[i].key, length) != 0)
			continue;
		struct token reading = {text.text + length, text.length - length};
		if (!token_scaled(&reading, kinds[i].decimals, &reading_ns))
			continue;
		if (trace_time_is_sane(reading_ns)) {
			trace_set_clock(trace, kinds[i].clock, reading_ns - time_ns);
			return;
		}
	}
	trace->omissions[OMITTED_OTHER_EVENT]++;
}

/* Returns false for an end whose begin came before a loss. */
static bool follow_depth(struct markers *markers, uint32_t thread, char letter)
{
	uint32_t *depth = map_slot(&markers->depths, thread);
	*depth = *depth == MAP_ABSENT ? 0 : *depth;
	if (letter == 'E' && *depth == 0)
		return false;
	*depth += (letter == 'B') - (letter == 'E');
	return true;
}

void markers_note_loss(struct markers *markers)
{
	markers->has_lost = true;
	map_finish(&markers->depths);
}

void markers_add(struct markers *markers, int64_t tid, int64_t time_ns, const char *text, size_t length)
{
	struct trace *trace = markers->trace;
	while (length > 0 && (unsigned char)text[length - 1] <= ' ')
		length--;
	struct token rest = {length ? text : "", length};
	struct token letter = take_first(&rest);
	struct token owner = take_first(&rest);
	int64_t pid = 0;
	if (letter.length != 1 || !*text || !strchr("BEICSFGHN", *text)) {
		take_clock(trace, time_ns, (struct token){text, length});
		return;
	}
	if (!token_scaled(&owner, 0, &pid) && *text != 'E') {
		trace->omissions[OMITTED_MALFORMED]++;
		return;
	}
	if (*text == 'C') {
		add_value(trace, trace_process(trace, pid), time_ns, rest);
		return;
	}
	if (!strchr("BEI", *text)) {
		add_async(markers, *text, trace_process(trace, pid), time_ns, rest);
		return;
	}
	uint32_t thread = markers_thread(markers, tid);
	uint32_t track = trace_thread_track(trace, thread);
	if (trace->threads[thread].process == TRACE_NONE && pid)
		trace->threads[thread].process = trace_process(trace, pid);
	if (markers->has_lost && !follow_depth(markers, thread, *text))
		trace->omissions[OMITTED_UNMATCHED_END]++;
	else if (*text == 'E')
		track_add_end(&trace->tracks[track], &(struct slice){.start_ns = time_ns});
	else
		track_add_slice(&trace->tracks[track],
		                &(struct slice){.start_ns = time_ns,
		                                .duration_ns = *text == 'B' ? SLICE_UNCLOSED : SLICE_INSTANT,
		                                .name = name_of(trace, rest)});
}

void markers_finish(struct markers *markers)
{
	map_finish(&markers->threads);
	map_finish(&markers->groups);
	map_finish(&markers->depths);
}
