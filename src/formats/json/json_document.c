#include "formats/json/json_document.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "formats/io/input.h"

struct reader {
	struct json_document *document;
	const char *at;
	unsigned line;
	struct error *error;
};

static uint64_t place_of(const json_t *container, const char *key)
{
	return hash_pair((uintptr_t)container, key ? hash_bytes(key, strlen(key)) : 0);
}

static void skip_to(struct reader *reader, const char *end)
{
	for (; reader->at < end; reader->at++)
		reader->line += *reader->at == '\n' || (*reader->at == '\r' && reader->at[1] != '\n');
}

static void skip_blanks(struct reader *reader)
{
	for (const char *before = NULL; before != reader->at;) {
		before = reader->at;
		const char *close = string_starts_with(before, "/*") ? strstr(before + 2, "*/") : NULL;
		if (close)
			skip_to(reader, close + 2);
		else if (string_starts_with(before, "//"))
			skip_to(reader, before + strcspn(before, "\r\n"));
		else
			skip_to(reader, before + strspn(before, " \t\r\n"));
	}
}

static bool refuse(const struct reader *reader, const char *expected)
{
	int length = (int)strcspn(reader->at, "\r\n");
	if (!*reader->at)
		return error_set(reader->error, ERROR_INPUT, "line %u: the JSON is cut off", reader->line);
	error_set(reader->error, ERROR_INPUT, "line %u: the JSON should have %s at: %.*s", reader->line,
	          expected, MIN(length, 40), reader->at);
	if (*reader->at == '\'' || string_starts_with(reader->at, "“"))
		error_hint(reader->error, "JSON has only straight double quotes");
	return false;
}

static void exceed(const struct reader *reader, const char *limit)
{
	reader->document->is_past_limit = true;
	error_set(reader->error, ERROR_INPUT, "line %u: %s", reader->line, limit);
}

static json_t *read_scalar(struct reader *reader)
{
	const char *start = reader->at;
	const char *end = start + (*start == '"' ? 1 : strcspn(start, ",]} \t\r\n/"));
	while (*start == '"' && *end && !strchr("\"\n", *end))
		end += *end == '\\' && end[1] ? 2 : 1;
	end += *start == '"' && *end == '"';
	if ((size_t)(end - start) > INPUT_LONGEST_LINE + strlen("\"\"")) {
		exceed(reader, INPUT_STRING_TOO_LONG);
		return NULL;
	}
	AUTO_FREE char *word = string_copy_part(start, (size_t)(end - start));
	json_error_t why;
	json_t *value = json_loads(word, JSON_DECODE_ANY, &why);
	if (!value && json_error_code(&why) == json_error_numeric_overflow)
		value = json_loads(word, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &why);
	const char *magnitude = word + (*word == '-');
	if (!value && (string_equal(magnitude, "NaN") || string_equal(magnitude, "Infinity")))
		value = json_null();
	if (value)
		reader->at = end;
	else if (*start == '"' && *end)
		refuse(reader, "a string of UTF-8 on one line, with each backslash doubled,");
	else
		refuse(&(struct reader){.at = *start == '"' ? end : start,
		                        .line = reader->line,
		                        .error = reader->error},
		       "a value");
	return value;
}

static json_t *read_value(struct reader *reader, unsigned depth);

/* NOLINTBEGIN(misc-no-recursion): the depth is limited. */
static bool read_member(struct reader *reader, json_t *object, unsigned depth)
{
	struct json_document *document = reader->document;
	unsigned line = reader->line;
	if (*reader->at != '"')
		return refuse(reader, "a key in double quotes");
	json_t *name = read_scalar(reader);
	AUTO_FREE char *key = string_copy(json_string_value(name));
	json_decref(name);
	if (!key)
		return false;
	skip_blanks(reader);
	if (*reader->at != ':')
		return refuse(reader, "a colon");
	reader->at++;
	json_t *value = read_value(reader, depth);
	if (value && json_object_get(object, key)) {
		*ARRAY_APPEND(document->duplicates, document->duplicate_count) =
			(struct json_duplicate){.object = object, .key = string_copy(key), .line = line};
		/* Lines are looked up by a value's address, so the value is kept to stop its reuse. */
		json_array_append_new(document->discarded, value);
	} else if (value) {
		*map_slot(&document->lines, place_of(object, key)) = line;
		json_object_set_new(object, key, value);
	}
	return value != NULL;
}

static bool read_members(struct reader *reader, json_t *container, unsigned depth)
{
	char closer = json_is_object(container) ? '}' : ']';
	*map_slot(&reader->document->lines, place_of(container, NULL)) = reader->line;
	reader->at++;
	for (skip_blanks(reader); *reader->at != closer; skip_blanks(reader)) {
		if (json_is_object(container)) {
			if (!read_member(reader, container, depth))
				return false;
		} else if (json_array_append_new(container, read_value(reader, depth)) != 0) {
			return false;
		}
		skip_blanks(reader);
		if (*reader->at != ',' && *reader->at != closer)
			return refuse(reader, closer == '}' ? "a comma or }" : "a comma or ]");
		reader->at += *reader->at == ',';
	}
	reader->at++;
	return true;
}

static json_t *read_value(struct reader *reader, unsigned depth)
{
	skip_blanks(reader);
	if (*reader->at != '{' && *reader->at != '[')
		return read_scalar(reader);
	json_t *container = *reader->at == '{' ? json_object() : json_array();
	if (depth == INPUT_DEEPEST_NESTING)
		exceed(reader, INPUT_TOO_DEEP);
	else if (read_members(reader, container, depth + 1))
		return container;
	json_decref(container);
	return NULL;
}
/* NOLINTEND(misc-no-recursion) */

const char *json_document_parse(struct json_document *document, const char *text, struct error *error)
{
	struct reader reader = {.document = document, .at = text, .line = 1, .error = error};
	*document = (struct json_document){.discarded = json_array()};
	document->root = read_value(&reader, 0);
	return document->root ? reader.at : NULL;
}

static bool load(struct json_document *document, struct input *input, unsigned max_mebibytes,
                 struct error *error)
{
	if (!input_hold_all(input, max_mebibytes, error))
		return false;
	if (strlen(input->next) < input_length(input))
		return error_set(error, ERROR_INPUT, "this is not text");
	struct reader rest = {.document = document, .at = input->next, .line = 1, .error = error};
	const char *end = json_document_parse(document, input->next, error);
	if (!end)
		return false;
	skip_to(&rest, end);
	skip_blanks(&rest);
	if (*rest.at)
		return refuse(&rest, "its end");
	return true;
}

bool json_document_load(struct json_document *document, const char *path, unsigned max_mebibytes,
                        struct error *error)
{
	*document = (struct json_document){0};
	struct input *input = input_open(path, error);
	if (!input)
		return false;
	bool is_loaded = load(document, input, max_mebibytes, error);
	if (!is_loaded)
		error_add_context(error, "%s", path);
	input_destroy(input);
	return is_loaded;
}

unsigned json_document_line(const struct json_document *document, const json_t *container, const char *key)
{
	uint32_t line = map_get(&document->lines, place_of(container, key));
	if (line == MAP_ABSENT)
		line = map_get(&document->lines, place_of(container, NULL));
	return line == MAP_ABSENT ? 1 : line;
}

void json_document_finish(struct json_document *document)
{
	for (size_t i = 0; i < document->duplicate_count; i++)
		free(document->duplicates[i].key);
	free(document->duplicates);
	json_decref(document->root);
	json_decref(document->discarded);
	map_finish(&document->lines);
	*document = (struct json_document){0};
}
