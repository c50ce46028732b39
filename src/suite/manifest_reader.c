#include "suite/manifest_reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static struct problem *add_problem(const struct section *section, unsigned line, const char *message)
{
	struct problem *problem = ARRAY_APPEND(section->manifest->problems, section->manifest->problem_count);
	*problem = (struct problem){.line = line, .message = string_format("%s%s", section->place, message)};
	return problem;
}

struct problem *section_refuse(const struct section *section, const char *key, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *message = string_vformat(format, arguments);
	va_end(arguments);
	const char *typed = key ? json_string_value(json_object_get(section->spellings, key)) : NULL;
	return add_problem(section, json_document_line(section->document, section->source, typed), message);
}

void section_refuse_error(const struct section *section, const char *key, const struct error *error)
{
	section_refuse(section, key, "%s%s%s", key ? key : "", key ? ": " : "", error->message)->hint =
		*error->hint ? string_copy(error->hint) : NULL;
}

static void note_duplicates(const struct section *section, const json_t *object, const char *within)
{
	for (size_t i = 0; i < section->document->duplicate_count; i++) {
		const struct json_duplicate *duplicate = &section->document->duplicates[i];
		if (duplicate->object != object)
			continue;
		AUTO_FREE char *message = string_format(
			"%s%sduplicate key \"%s\"; the first is in line %u", within, *within ? ": " : "",
			duplicate->key, json_document_line(section->document, object, duplicate->key));
		add_problem(section, duplicate->line, message);
	}
}

struct section section_open(struct manifest *manifest, struct json_document *document, const json_t *object,
                            char *place)
{
	struct section section = {.manifest = manifest,
	                          .document = document,
	                          .source = object,
	                          .members = json_object(),
	                          .spellings = json_object(),
	                          .place = place};
	const char *typed = NULL;
	json_t *value = NULL;
	note_duplicates(&section, object, "");
	json_object_foreach ((json_t *)object, typed, value) {
		AUTO_FREE char *key = string_copy(typed);
		for (char *c = key; *c; c++)
			*c = (char)(*c == '-' ? '_' : tolower((unsigned char)*c));
		if (json_object_get(section.members, key)) {
			AUTO_FREE char *message =
				string_format("duplicate key \"%s\", which is \"%s\" again", typed,
			                      json_string_value(json_object_get(section.spellings, key)));
			add_problem(&section, json_document_line(document, object, typed), message);
			continue;
		}
		json_object_set(section.members, key, value);
		json_object_set_new(section.spellings, key, json_string(typed));
	}
	return section;
}

void section_check_keys(const struct section *section, const char *const *keys, const struct strings *more)
{
	struct strings known = {0};
	const char *key = NULL;
	json_t *typed = NULL;
	for (; *keys; keys++)
		strings_add(&known, *keys);
	if (more)
		strings_add_all(&known, more);
	json_object_foreach (section->spellings, key, typed) {
		if (strings_contain(&known, key))
			continue;
		const char *closest = string_closest(key, (const char *const *)known.items, known.count);
		AUTO_FREE char *all = more ? NULL : strings_join(&known, ", ");
		char *hint = NULL;
		if (closest)
			hint = string_format("did you mean \"%s\"?", closest);
		else if (all)
			hint = string_format("the keys here are %s", all);
		section_refuse(section, key, "unknown key \"%s\"", json_string_value(typed))->hint = hint;
	}
	strings_finish(&known);
}

void section_close(struct section *section)
{
	json_decref(section->members);
	json_decref(section->spellings);
	free(section->place);
}

json_t *section_value(const struct section *section, const char *key)
{
	json_t *value = json_object_get(section->members, key);
	return json_is_null(value) ? NULL : value;
}

bool section_require(const struct section *section, const char *key)
{
	json_t *value = section_value(section, key);
	if (value && !(json_is_array(value) && json_array_size(value) == 0))
		return true;
	const char *state = "missing";
	if (value)
		state = "empty";
	else if (json_object_get(section->members, key))
		state = "null";
	section_refuse(section, key, "\"%s\" is %s", key, state);
	return false;
}

json_t *section_object(const struct section *section, const char *key)
{
	json_t *value = section_value(section, key);
	if (json_is_object(value))
		note_duplicates(section, value, key);
	else if (value)
		section_refuse(section, key, "\"%s\" should be an object", key);
	return json_is_object(value) ? value : NULL;
}

char *section_text(const struct section *section, const char *key)
{
	json_t *value = section_value(section, key);
	bool may_be_empty = string_equal(key, "description") || string_equal(key, "owner");
	if (json_is_string(value) && json_string_length(value) > 0)
		return string_copy(json_string_value(value));
	if (value && !(may_be_empty && json_is_string(value)))
		section_refuse(section, key, "\"%s\" should be a string that is not empty", key);
	return NULL;
}

char *scalar_text(const json_t *value)
{
	if (json_is_string(value))
		return string_copy(json_string_value(value));
	if (json_is_integer(value))
		return string_format("%lld", json_integer_value(value));
	if (json_is_real(value))
		return string_format("%.15g", json_real_value(value));
	if (json_is_boolean(value))
		return string_copy(json_is_true(value) ? "true" : "false");
	return NULL;
}

void section_list(const struct section *section, const char *key, struct strings *into)
{
	json_t *value = section_value(section, key);
	size_t count = json_is_array(value) ? json_array_size(value) : value != NULL;
	for (size_t i = 0; i < count; i++) {
		const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
		if (json_is_string(item) || json_is_number(item))
			strings_add_owned(into, scalar_text(item));
		else if (json_is_array(value))
			section_refuse(section, key, "%s[%zu] should be a string", key, i);
		else
			section_refuse(section, key, "\"%s\" should be a list of strings", key);
	}
}

void section_count(const struct section *section, const char *key, uint64_t min, uint64_t max, uint64_t *into)
{
	json_t *value = section_value(section, key);
	AUTO_FREE char *text = scalar_text(value);
	struct error error;
	if (!value)
		return;
	if (!text)
		error_set(&error, ERROR_INPUT, "it should be a whole number");
	else if (parse_count(text, min, max, into, &error))
		return;
	section_refuse_error(section, key, &error);
}
