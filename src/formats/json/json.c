#include "formats/json/json.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/invocation.h"
#include "base/memory.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/writing.h"
#include "config.h"

enum {
	/* A document is held in memory whole, at many times its size. */
	MAX_DOCUMENT_MEBIBYTES = 256
};

json_t *json_text(const char *string)
{
	AUTO_FREE char *valid = string ? escape_utf8(string) : NULL;
	return valid ? json_string(valid) : json_null();
}

bool figure_is_whole(double value)
{
	return value == floor(value) && fabs(value) <= 0x1p53;
}

json_t *json_figure(double value)
{
	if (!isfinite(value))
		return json_null();
	return figure_is_whole(value) ? json_integer((json_int_t)value) : json_real(value);
}

void json_put(json_t *object, const char *key, json_t *value)
{
	AUTO_FREE char *valid = escape_utf8(key);
	json_object_set_new(object, valid, value);
}

static json_t *field_value(const struct json_field *field, const void *at)
{
	json_int_t whole = 0;
	switch (field->kind) {
	case KIND_TEXT:
		return *(char *const *)at ? json_text(*(char *const *)at) : NULL;
	case KIND_BOOL:
		if (field->zero_is_absent && !*(const bool *)at)
			return NULL;
		return json_boolean(*(const bool *)at);
	case KIND_NUMBER:
		if (field->zero_is_absent && !isfinite(*(const double *)at))
			return NULL;
		return json_figure(*(const double *)at);
	case KIND_NAME:
		return json_string(field->names[*(const int *)at]);
	case KIND_INT:
		whole = *(const int *)at;
		break;
	case KIND_U32:
		whole = *(const uint32_t *)at;
		break;
	case KIND_I64:
	case KIND_U64:
		whole = *(const int64_t *)at;
		break;
	}
	if (field->zero_is_absent && whole == 0)
		return NULL;
	return json_integer(whole);
}

json_t *json_append_object(json_t *object, const char *key)
{
	json_t *item = json_object();
	if (!json_object_get(object, key))
		json_put(object, key, json_array());
	json_array_append_new(json_object_get(object, key), item);
	return item;
}

json_t *json_put_fields(json_t *object, const struct json_field *fields, const void *from)
{
	for (const struct json_field *field = fields; field->key; field++) {
		json_t *value = field_value(field, (const char *)from + field->offset);
		if (value)
			json_object_set_new(object, field->key, value);
	}
	return object;
}

json_t *json_result(const char *kind)
{
	return json_pack("{s:i, s:s, s:s}", "schema", RESULT_SCHEMA, "kind", kind, "framelab",
	                 FRAMELAB_VERSION);
}

json_t *json_measured_result(const char *kind)
{
	json_t *document = json_result(kind);
	json_put(document, "invocation", json_text(invocation_line()));
	return document;
}

static bool get_name(const struct json_field *field, const json_t *value, int *into, struct error *error)
{
	for (size_t i = 0; i < field->name_count; i++) {
		if (string_equal(json_string_value(value), field->names[i])) {
			*into = (int)i;
			return true;
		}
	}
	return error_set(error, ERROR_INPUT, "\"%s\" should be a name such as \"%s\"", field->key,
	                 field->names[field->name_count - 1]);
}

static bool get_whole(const struct json_field *field, const json_t *value, void *at, struct error *error)
{
	json_int_t whole = json_integer_value(value);
	json_int_t min = 0;
	if (field->kind == KIND_INT)
		min = INT_MIN;
	else if (field->kind == KIND_I64)
		min = INT64_MIN;
	json_int_t max = INT64_MAX;
	if (field->kind == KIND_INT)
		max = INT_MAX;
	else if (field->kind == KIND_U32)
		max = UINT32_MAX;
	if (!json_is_integer(value) || whole < min || whole > max)
		return error_set(error, ERROR_INPUT, "\"%s\" should be a whole number from %lld to %lld",
		                 field->key, min, max);
	if (field->kind == KIND_INT)
		*(int *)at = (int)whole;
	else if (field->kind == KIND_U32)
		*(uint32_t *)at = (uint32_t)whole;
	else
		*(int64_t *)at = whole;
	return true;
}

static bool get_field(const struct json_field *field, const json_t *value, void *at, struct error *error)
{
	switch (field->kind) {
	case KIND_TEXT:
		string_replace(at, json_string_value(value));
		if (!json_is_string(value))
			return error_set(error, ERROR_INPUT, "\"%s\" should be a string", field->key);
		return true;
	case KIND_BOOL:
		*(bool *)at = json_is_true(value);
		if (!json_is_boolean(value))
			return error_set(error, ERROR_INPUT, "\"%s\" should be true or false", field->key);
		return true;
	case KIND_NUMBER:
		*(double *)at = json_number_value(value);
		if (!json_is_number(value))
			return error_set(error, ERROR_INPUT, "\"%s\" should be a number", field->key);
		return true;
	case KIND_NAME:
		return get_name(field, value, at, error);
	default:
		return get_whole(field, value, at, error);
	}
}

bool json_get_fields(const json_t *object, const struct json_field *fields, void *into, struct error *error)
{
	for (const struct json_field *field = fields; field->key; field++) {
		const json_t *value = json_object_get(object, field->key);
		void *at = (char *)into + field->offset;
		if (field->kind == KIND_NUMBER)
			*(double *)at = NAN;
		bool is_given = value && !json_is_null(value);
		if (!is_given && field->is_required)
			return error_set(error, ERROR_INPUT, "\"%s\" is missing", field->key);
		if (is_given && !get_field(field, value, at, error))
			return false;
	}
	return true;
}

bool json_get_member(const json_t *object, const char *key, json_type type, json_t **member,
                     struct error *error)
{
	json_t *value = json_object_get(object, key);
	*member = value && json_typeof(value) == type ? value : NULL;
	if (*member || !value || json_is_null(value))
		return true;
	return error_set(error, ERROR_INPUT, "\"%s\" should be an %s", key,
	                 type == JSON_ARRAY ? "array" : "object");
}

bool json_get_each(const json_t *object, const char *key,
                   bool (*read)(const json_t *, void *, struct error *), void *into, struct error *error)
{
	json_t *array = NULL;
	if (!json_get_member(object, key, JSON_ARRAY, &array, error))
		return false;
	for (size_t i = 0; i < json_array_size(array); i++) {
		const json_t *item = json_array_get(array, i);
		if (!json_is_object(item))
			return error_set(error, ERROR_INPUT, "%s[%zu] should be an object", key, i);
		if (!read(item, into, error))
			return error_add_context(error, "%s[%zu]", key, i);
	}
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): no document nests deeper than the limit for reading */
static void mask_strings(json_t *value)
{
	const char *key = NULL;
	json_t *member = NULL;
	if (json_is_string(value)) {
		AUTO_FREE char *masked = secrets_mask_field(json_string_value(value));
		json_string_set(value, masked);
	}
	for (size_t i = 0; i < json_array_size(value); i++)
		mask_strings(json_array_get(value, i));
	json_object_foreach (value, key, member) {
		/* A baseline finds its scenarios by these, and the manifest that has them is no secret. */
		if (strcmp(key, "id") != 0)
			mask_strings(member);
	}
}

char *json_print(const json_t *document)
{
	json_t *masked = secrets_list()->count > 0 ? json_deep_copy(document) : NULL;
	mask_strings(masked);
	AUTO_FREE char *bare =
		json_dumps(masked ? masked : document, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	json_decref(masked);
	return string_format("%s\n", bare ? bare : "null");
}

bool json_save(const json_t *document, const char *path, struct error *error)
{
	AUTO_FREE char *printed = json_print(document);
	return file_replace(path, printed, strlen(printed), error);
}

/* Returns the end of the string or word that begins at `at`. */
static const char *end_of_scalar(const char *at)
{
	if (*at != '"')
		return at + MAX(strcspn(at, "[]{},:\"/ \t\r\n"), 1);
	at++;
	at += strcspn(at, "\"\\\n");
	while (*at == '\\' && at[1]) {
		at += 2;
		at += strcspn(at, "\"\\\n");
	}
	return at + (*at == '"');
}

/* Checks framelab's limits, which differ from Jansson's. It stops at a comment, as Jansson does. */
static bool is_within_limits(struct input *input)
{
	size_t line = 1;
	long depth = 0;
	for (const char *at = input->next, *end = NULL; *at && *at != '/'; at = end) {
		end = (unsigned char)*at <= ' ' ? at + 1 : end_of_scalar(at);
		line += *at == '\n';
		depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
		if (depth > INPUT_DEEPEST_NESTING)
			return input_exceed(input, "line %zu: " INPUT_TOO_DEEP, line);
		if ((size_t)(end - at) > INPUT_LONGEST_LINE + strlen("\"\""))
			return input_exceed(input, "line %zu: " INPUT_STRING_TOO_LONG, line);
	}
	return true;
}

json_t *json_read_input(struct input *input, struct error *error)
{
	json_error_t why;
	if (!input_hold_all(input, MAX_DOCUMENT_MEBIBYTES, error))
		return NULL;
	if (!is_within_limits(input)) {
		*error = input->error;
		return NULL;
	}
	json_t *document = json_loadb(input->next, input_length(input), JSON_REJECT_DUPLICATES, &why);
	if (!document)
		error_set(error, ERROR_INPUT, "line %d, column %d: this is not UTF-8 JSON: %s", why.line,
		          why.column, why.text);
	return document;
}

bool json_check_result(const json_t *document, struct error *error)
{
	json_int_t schema = json_integer_value(json_object_get(document, "schema"));
	if (schema < 1 || !json_result_kind(document))
		return error_set(error, ERROR_INPUT,
		                 "this is not a framelab result: it lacks \"schema\" or \"kind\"");
	if (schema <= RESULT_SCHEMA)
		return true;
	error_set(error, ERROR_INPUT, "it has schema %lld, and this framelab reads up to %d", schema,
	          RESULT_SCHEMA);
	return error_hint(error, "open it with a newer framelab");
}

json_t *json_load_result(const char *path, struct error *error)
{
	struct input *input = input_open(path, error);
	if (!input)
		return NULL;
	json_t *document = json_read_input(input, error);
	input_destroy(input);
	if (document && json_check_result(document, error))
		return document;
	error_add_context(error, "%s", path);
	json_decref(document);
	return NULL;
}

const char *json_result_kind(const json_t *document)
{
	return json_string_value(json_object_get(document, "kind"));
}
