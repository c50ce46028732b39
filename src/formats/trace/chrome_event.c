#include "formats/trace/chrome_event.h"

#include <endian.h>

#include "base/memory.h"
#include "formats/trace/legacy.h"

/* Processes and threads that are known by a name get ids from here on: above the kernel's, within 32 bits. */
#define FIRST_MADE_UP_ID (INT64_C(1) << 30)

enum {
	MICROSECOND_DECIMALS = 3
};

static inline enum event_key key_of(const struct token *key)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a scan that fails yields NULL */
	const char *text = key->text;
	switch (key->length) {
	case 2:
		if (!memcmp(text, "ts", 2))
			return KEY_TIME;
		if (!memcmp(text, "ph", 2))
			return KEY_PHASE;
		if (!memcmp(text, "id", 2))
			return KEY_ID;
		return KEY_OTHER;
	case 3:
		/* With the closing quote, so that each is one comparison. */
		if (!memcmp(text, "pid\"", 4))
			return KEY_PID;
		if (!memcmp(text, "tid\"", 4))
			return KEY_TID;
		if (!memcmp(text, "dur\"", 4))
			return KEY_DURATION;
		if (!memcmp(text, "cat\"", 4))
			return KEY_CATEGORY;
		if (!memcmp(text, "id2\"", 4))
			return KEY_ID2;
		return KEY_OTHER;
	case 4:
		if (!memcmp(text, "name", 4))
			return KEY_NAME;
		if (!memcmp(text, "args", 4))
			return KEY_ARGUMENTS;
		return KEY_OTHER;
	default:
		if (token_is(key, "scope"))
			return KEY_SCOPE;
		if (token_is(key, "bind_id"))
			return KEY_FLOW;
		return KEY_OTHER;
	}
}

static inline bool is_lead(const struct known_lead *lead, const char *at)
{
	uint64_t bytes[2];
	memcpy(&bytes[0], at, sizeof(uint64_t));
	memcpy(&bytes[1], at + sizeof(uint64_t), sizeof(uint64_t));
	return (((bytes[0] ^ lead->bytes[0]) & lead->mask[0]) |
	        ((bytes[1] ^ lead->bytes[1]) & lead->mask[1])) == 0 &&
	       lead->length > 0;
}

/* Returns its place, or 0 where it cannot be kept. */
static uint8_t learn_lead(struct chrome_events *events, const char *at, size_t length, enum event_key key)
{
	struct known_lead lead = {.length = (uint8_t)length, .key = key};
	if (length > sizeof(lead.bytes))
		return 0;
	for (uint8_t i = 1; i <= events->last_lead; i++) {
		if (events->leads[i].length == length && is_lead(&events->leads[i], at))
			return i;
	}
	if (events->last_lead == MAX_KNOWN_LEADS - 1)
		return 0;
	memcpy(lead.bytes, at, length);
	memset(lead.mask, 0xff, length);
	events->leads[++events->last_lead] = lead;
	return events->last_lead;
}

const char *chrome_event_scan(struct chrome_events *events, struct scan *scan, const char *at,
                              struct chrome_event *event)
{
	struct known_lead *last = events->leads;
	unsigned keys = 0;
	for (at++; *at != '}';) {
		struct known_lead *lead = &events->leads[last->next];
		enum event_key known = lead->key;
		if (is_lead(lead, at) && at[lead->length] > ' ') {
			at += lead->length;
		} else {
			const char *start = at;
			struct token key;
			at = scan_separator(at);
			if (*at == '}')
				break;
			at = scan_key(scan, at, &key);
			if (!at)
				return NULL;
			known = key_of(&key);
			last->next = learn_lead(events, start, (size_t)(at - start), known);
			lead = &events->leads[last->next];
		}
		last = lead;
		keys |= 1U << known;
		at = scan_value(scan, at, &event->values[known]);
		if (!at)
			return NULL;
	}
	event->keys = keys;
	return at + 1;
}

static const struct token *value_of(const struct chrome_event *event, enum event_key key)
{
	static const struct token absent;
	return event->keys & 1U << key ? &event->values[key] : &absent;
}

static uint32_t name_of(struct chrome_events *events, const struct token *token)
{
	if (!token->is_string && token_is(token, "null"))
		return 0;
	struct token text = token->has_escapes ? token_unescape(token, &events->spare) : *token;
	return names_add(&events->trace->names, text.text, text.length);
}

/* *name is 0 unless the id is a word. */
static int64_t id_of(struct chrome_events *events, const struct token *token, uint32_t *name)
{
	int64_t id = 0;
	if (token_scaled(token, 0, &id))
		return id;
	*name = name_of(events, token);
	return *name ? FIRST_MADE_UP_ID + *name : 0;
}

/* Packs the bytes of a short numeric id into one word. Returns 0 for any other id. */
static inline uint64_t spelling_of(const struct token *token)
{
	uint64_t bytes = 0;
	if (token->length - 1 >= sizeof(bytes) || token->is_string)
		return 0;
	/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it has a length */
	memcpy(&bytes, token->text, sizeof(bytes));
	return le64toh(bytes) << (sizeof(bytes) - token->length) * 8;
}

static uint32_t find_thread(struct chrome_events *events, const struct chrome_event *event)
{
	struct trace *trace = events->trace;
	uint32_t process_name = 0;
	uint32_t thread_name = 0;
	int64_t pid = id_of(events, value_of(event, KEY_PID), &process_name);
	int64_t tid = id_of(events, value_of(event, KEY_TID), &thread_name);
	events->last_thread = trace_thread(trace, pid, tid);
	struct trace_thread *thread = &trace->threads[events->last_thread];
	if (!thread->name)
		thread->name = thread_name;
	if (!trace->processes[thread->process].name)
		trace->processes[thread->process].name = process_name;
	return events->last_thread;
}

static inline uint32_t thread_of(struct chrome_events *events, const struct chrome_event *event)
{
	uint64_t pid = spelling_of(value_of(event, KEY_PID));
	uint64_t tid = spelling_of(value_of(event, KEY_TID));
	bool is_last_thread = pid == events->last_pid && tid == events->last_tid;
	if (pid && tid && is_last_thread)
		return events->last_thread;
	events->last_pid = pid;
	events->last_tid = tid;
	return find_thread(events, event);
}

static void add_metadata(struct chrome_events *events, const struct chrome_event *event)
{
	struct trace *trace = events->trace;
	struct token name = token_member(value_of(event, KEY_ARGUMENTS), "name");
	uint32_t unused = 0;
	if (token_is(value_of(event, KEY_NAME), "thread_name")) {
		uint32_t thread = thread_of(events, event);
		trace->threads[thread].name = name_of(events, &name);
	} else if (token_is(value_of(event, KEY_NAME), "process_name")) {
		uint32_t process = trace_process(trace, id_of(events, value_of(event, KEY_PID), &unused));
		trace->processes[process].name = name_of(events, &name);
	} else {
		trace->omissions[OMITTED_OTHER_EVENT]++;
	}
}

static void add_counters(struct chrome_events *events, const struct chrome_event *event,
                         const struct legacy_event *legacy)
{
	struct trace *trace = events->trace;
	const struct token *arguments = value_of(event, KEY_ARGUMENTS);
	const char *id = trace_name(trace, name_of(events, value_of(event, KEY_ID)));
	const char *at =
		arguments->text && !arguments->is_string && *arguments->text == '{' ? arguments->text : "";
	size_t count = 0;
	for (struct token series, token; token_next_member(&at, &series, &token); count++) {
		double value = 0;
		if (token_number(&token, &value))
			legacy_add_value(trace, legacy, id, trace_name(trace, name_of(events, &series)),
			                 value);
		else
			trace->omissions[OMITTED_BAD_VALUE]++;
	}
	trace->omissions[OMITTED_BAD_VALUE] += count == 0;
}

static void take_identity(struct chrome_events *events, const struct chrome_event *event,
                          struct legacy_event *legacy)
{
	struct token global = token_member(value_of(event, KEY_ID2), "global");
	struct token local = token_member(value_of(event, KEY_ID2), "local");
	const struct token *id = NULL;
	if (global.text)
		id = &global;
	else if (local.text)
		id = &local;
	else
		id = value_of(event, KEY_ID);
	legacy->is_global = global.text != NULL;
	legacy->is_unscoped = !global.text && !local.text;
	legacy->id = hash_bytes(id->text, id->length);
	legacy->category = name_of(events, value_of(event, KEY_CATEGORY));
	legacy->scope = name_of(events, value_of(event, KEY_SCOPE));
}

static uint32_t detail_of(struct chrome_events *events, const struct chrome_event *event)
{
	struct token category = token_unescape(value_of(event, KEY_CATEGORY), &events->spare);
	const struct token *arguments = value_of(event, KEY_ARGUMENTS);
	struct detail detail = {.category = category.text, .category_length = category.length};
	if (arguments->text && !arguments->is_string && *arguments->text == '{') {
		detail.arguments = scan_separator(arguments->text + 1);
		detail.arguments_length =
			(size_t)(arguments->text + arguments->length - 1 - detail.arguments);
		while (detail.arguments_length > 0 &&
		       strchr(", \t\r\n", detail.arguments[detail.arguments_length - 1]))
			detail.arguments_length--;
	}
	return trace_add_detail(events->trace, &detail);
}

void chrome_event_add(struct chrome_events *events, const struct chrome_event *event)
{
	struct trace *trace = events->trace;
	const struct token *phase = value_of(event, KEY_PHASE);
	const struct token *duration = value_of(event, KEY_DURATION);
	struct legacy_event legacy = {.has_duration = duration->text != NULL};
	if (phase->length != 1) {
		/* Writers end the list with an empty object to be rid of the last comma. */
		trace->omissions[OMITTED_MALFORMED] += event->keys != 0;
		return;
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has a length */
	legacy.phase = *phase->text;
	if (legacy.phase == 'M') {
		add_metadata(events, event);
		return;
	}
	if (!token_scaled(value_of(event, KEY_TIME), MICROSECOND_DECIMALS, &legacy.slice.start_ns) ||
	    !trace_time_is_sane(legacy.slice.start_ns)) {
		trace->omissions[event->keys & 1U << KEY_TIME ? OMITTED_BAD_VALUE : OMITTED_NO_TIME]++;
		return;
	}
	if (legacy.has_duration && !token_scaled(duration, MICROSECOND_DECIMALS, &legacy.slice.duration_ns))
		legacy.slice.duration_ns = -1;
	legacy.thread = thread_of(events, event);
	legacy.slice.name = name_of(events, value_of(event, KEY_NAME));
	if (legacy.phase == 'C') {
		add_counters(events, event, &legacy);
		return;
	}
	if (legacy_is_async(legacy.phase))
		take_identity(events, event, &legacy);
	if (trace->keeps_details)
		legacy.slice.detail = detail_of(events, event);
	trace->omissions[OMITTED_FLOW] += event->keys >> KEY_FLOW & 1;
	legacy_add(trace, &events->legacy, &legacy);
}
