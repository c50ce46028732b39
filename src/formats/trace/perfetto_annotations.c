/* A track event's categories, and its debug annotations as JSON. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "formats/trace/json_scan.h"
#include "formats/trace/perfetto_reader.h"

static bool next_packed(struct message *bytes, bool is_fixed, uint64_t *value)
{
	*value = 0;
	if (is_fixed)
		return message_fixed(bytes, sizeof(*value), value);
	return message_varint(bytes, value);
}

void perfetto_gather(struct message message, uint32_t number, bool is_fixed, struct uuids *into)
{
	for (struct field field; message_next(&message, &field);) {
		if (field.number != number)
			continue;
		if (field.type != FIELD_BYTES)
			*ARRAY_APPEND(into->items, into->count) = field.value;
		for (uint64_t value; next_packed(&field.bytes, is_fixed, &value);)
			*ARRAY_APPEND(into->items, into->count) = value;
	}
}

static const char *interned_text(const struct perfetto_reader *reader, const struct sequence *sequence,
                                 uint32_t table, uint64_t iid)
{
	uint32_t name = map_get(&sequence->interned, interned_key(table, iid));
	return name == MAP_ABSENT ? "" : trace_name(reader->trace, name);
}

static void quote_string(struct text *out, const char *string)
{
	json_quote(out, string, strlen(string));
}

static void quote_bytes(struct perfetto_reader *reader, struct message bytes)
{
	bytes = perfetto_string(reader, bytes);
	json_quote(&reader->arguments, (const char *)bytes.next, message_length(bytes));
}

static void add_json(struct text *out, struct message bytes)
{
	struct scan scan = {0};
	struct token token;
	size_t length = message_length(bytes);
	AUTO_FREE char *copy = scan_copy(bytes.next, length, ' ');
	if (scan_value(&scan, copy, &token) == copy + length)
		text_add_part(out, copy, length);
	else
		json_quote(out, copy, length);
}

/* Returns whether the field is a plain value. */
static bool add_scalar(struct perfetto_reader *reader, const struct sequence *sequence,
                       const struct field *field)
{
	struct text *out = &reader->arguments;
	if (field->number == ANNOTATION_BOOL)
		text_add(out, field->value ? "true" : "false");
	else if (field->number == ANNOTATION_UINT)
		text_printf(out, "%" PRIu64, field->value);
	else if (field->number == ANNOTATION_INT)
		text_printf(out, "%" PRId64, (int64_t)field->value);
	else if (field->number == ANNOTATION_POINTER)
		text_printf(out, "\"0x%" PRIx64 "\"", field->value);
	else if (field->number == ANNOTATION_DOUBLE)
		json_add_number(out, field_double(field->value));
	else if (field->number == ANNOTATION_STRING)
		quote_bytes(reader, field->bytes);
	else if (field->number == ANNOTATION_STRING_IID)
		quote_string(out, interned_text(reader, sequence, INTERNED_ANNOTATION_STRINGS, field->value));
	else if (field->number == ANNOTATION_JSON)
		add_json(out, perfetto_string(reader, field->bytes));
	else
		return false;
	return true;
}

static void add_key(struct perfetto_reader *reader, const struct sequence *sequence,
                    struct message annotation)
{
	struct message name = message_find(annotation, ANNOTATION_NAME).bytes;
	if (name.next)
		quote_bytes(reader, name);
	else
		quote_string(&reader->arguments,
		             interned_text(reader, sequence, INTERNED_ANNOTATION_NAMES,
		                           message_find(annotation, ANNOTATION_NAME_IID).value));
	text_add_char(&reader->arguments, ':');
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited */
static void add_value(struct perfetto_reader *reader, const struct sequence *sequence,
                      struct message annotation, size_t depth)
{
	struct text *out = &reader->arguments;
	uint32_t container = 0;
	if (depth > INPUT_DEEPEST_NESTING) {
		input_exceed(reader->input, INPUT_TOO_DEEP);
		return;
	}
	for (struct field field; message_next(&annotation, &field);) {
		if (!container && add_scalar(reader, sequence, &field))
			return;
		bool is_member = field.number == ANNOTATION_ENTRIES || field.number == ANNOTATION_ITEMS;
		if (!is_member || (container && field.number != container))
			continue;
		const char *opening = "[";
		if (container)
			opening = ",";
		else if (field.number == ANNOTATION_ENTRIES)
			opening = "{";
		text_add(out, opening);
		container = field.number;
		if (container == ANNOTATION_ENTRIES)
			add_key(reader, sequence, field.bytes);
		add_value(reader, sequence, field.bytes, depth + 1);
	}
	reader->trace->omissions[OMITTED_TYPED_ARGUMENT] += !container;
	const char *closing = "]";
	if (!container)
		closing = "null";
	else if (container == ANNOTATION_ENTRIES)
		closing = "}";
	text_add(out, closing);
}

void perfetto_describe(struct perfetto_reader *reader, const struct sequence *sequence, struct message event,
                       bool with_arguments)
{
	struct uuids categories = {0};
	reader->category.length = reader->arguments.length = 0;
	perfetto_gather(event, EVENT_CATEGORY_IIDS, false, &categories);
	for (size_t i = 0; i < categories.count; i++)
		text_printf(&reader->category, "%s%s", i ? "," : "",
		            interned_text(reader, sequence, INTERNED_CATEGORIES, categories.items[i]));
	free(categories.items);
	for (struct field field; message_next(&event, &field);) {
		if (field.number == EVENT_CATEGORIES && field.bytes.next) {
			text_add(&reader->category, reader->category.length ? "," : "");
			text_add_part(&reader->category, (const char *)field.bytes.next,
			              message_length(perfetto_string(reader, field.bytes)));
		} else if (field.number == EVENT_ANNOTATIONS && with_arguments) {
			text_add(&reader->arguments, reader->arguments.length ? "," : "");
			add_key(reader, sequence, field.bytes);
			add_value(reader, sequence, field.bytes, ANNOTATION_NESTING);
		}
	}
}
