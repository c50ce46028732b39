#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

char *string_copy(const char *string)
{
	return string ? string_copy_part(string, strlen(string)) : NULL;
}

char *string_copy_part(const char *string, size_t length)
{
	return memcpy(memory_zeroed(length + 1, 1), string, length);
}

char *string_vformat(const char *format, va_list arguments)
{
	va_list again;
	va_copy(again, arguments);
	int length = vsnprintf(NULL, 0, format, again);
	va_end(again);
	size_t size = (size_t)MAX(length, 0) + 1;
	char *string = memory_zeroed(size, 1);
	vsnprintf(string, size, format, arguments);
	return string;
}

char *string_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *string = string_vformat(format, arguments);
	va_end(arguments);
	return string;
}

void string_replace(char **slot, const char *value)
{
	char *copy = string_copy(value);
	free(*slot);
	*slot = copy;
}

bool string_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool string_starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string);
	size_t suffix_length = strlen(suffix);
	return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	AUTO_FREE size_t *row = memory_zeroed(length + 1, sizeof(*row));
	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; a[i]; i++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= length; j++) {
			bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]);
			size_t replaced = diagonal + differ;
			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static const char *first_holding(const char *word, const char *const *candidates, size_t count)
{
	for (size_t i = 0; strlen(word) >= 3 && i < count; i++) {
		if (candidates[i] && strstr(candidates[i], word))
			return candidates[i];
	}
	return NULL;
}

const char *string_closest(const char *word, const char *const *candidates, size_t count)
{
	const char *closest = NULL;
	size_t min = MAX(strlen(word) / 3, 2) + 1;
	for (size_t i = 0; i < count; i++) {
		size_t distance = edit_distance(word, candidates[i]);
		if (distance < min) {
			min = distance;
			closest = candidates[i];
		}
	}
	return closest ? closest : first_holding(word, candidates, count);
}

void text_add_part(struct text *text, const char *bytes, size_t length)
{
	if (text->length + length >= text->capacity) {
		text->capacity = MAX((text->length + length) * 2, 64);
		text->data = memory_resize(text->data, text->capacity, 1);
	}
	memcpy(text->data + text->length, bytes, length);
	text->length += length;
	text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
	text_add_part(text, string, strlen(string));
}

void text_add_char(struct text *text, char character)
{
	text_add_part(text, &character, 1);
}

void text_repeat(struct text *text, const char *string, size_t times)
{
	for (size_t i = 0; i < times; i++)
		text_add(text, string);
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *string = string_vformat(format, arguments);
	va_end(arguments);
	text_add(text, string);
}

const char *text_string(const struct text *text)
{
	return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
	char *string = text->data ? text->data : string_copy("");
	*text = (struct text){0};
	return string;
}

void text_finish(struct text *text)
{
	free(text->data);
	*text = (struct text){0};
}

void strings_add_owned(struct strings *list, char *string)
{
	list->items = memory_resize(list->items, list->count + 2, sizeof(*list->items));
	list->items[list->count++] = string;
	list->items[list->count] = NULL;
}

void strings_add(struct strings *list, const char *string)
{
	strings_add_owned(list, string_copy(string));
}

void strings_add_all(struct strings *list, const struct strings *more)
{
	for (size_t i = 0; i < more->count; i++)
		strings_add(list, more->items[i]);
}

void strings_remove(struct strings *list, size_t index)
{
	free(list->items[index]);
	memmove(&list->items[index], &list->items[index + 1], (list->count - index) * sizeof(*list->items));
	list->count--;
}

bool strings_contain(const struct strings *list, const char *string)
{
	return strings_index(list, string) < list->count;
}

char *strings_join(const struct strings *list, const char *separator)
{
	struct text joined = {0};
	for (size_t i = 0; i < list->count; i++) {
		text_add(&joined, i ? separator : "");
		text_add(&joined, list->items[i]);
	}
	return text_take(&joined);
}

char *choices_join(unsigned bits, const char *const *names, size_t count)
{
	struct text list = {0};
	text_add(&list, "");
	for (size_t i = 0; i < count; i++) {
		if (bits & 1U << i)
			text_printf(&list, "%s%s", list.length ? "," : "", names[i]);
	}
	return text_take(&list);
}

void strings_finish(struct strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strings){0};
}

char *string_substitute(const char *string, const char *part, const char *replacement)
{
	struct text out = {0};
	for (const char *found; (found = strstr(string, part)); string = found + strlen(part)) {
		text_add_part(&out, string, (size_t)(found - string));
		text_add(&out, replacement);
	}
	text_add(&out, string);
	return text_take(&out);
}

char *string_trim(char *string)
{
	static const char blanks[] = " \t\r\n";
	string += strspn(string, blanks);
	for (size_t length = strlen(string); length > 0 && strchr(blanks, string[length - 1]);)
		string[--length] = '\0';
	return string;
}

char *string_digest(const char *string)
{
	unsigned long long digest = 0xcbf29ce484222325;
	for (; *string; string++)
		digest = (digest ^ (unsigned char)*string) * 0x100000001b3;
	return string_format("%016llx", digest);
}

bool strings_match(const struct strings *globs, const char *string)
{
	for (size_t i = 0; i < globs->count; i++) {
		if (strcmp(globs->items[i], string) == 0 || fnmatch(globs->items[i], string, 0) == 0)
			return true;
	}
	return false;
}

size_t strings_index(const struct strings *list, const char *string)
{
	size_t index = 0;
	while (index < list->count && strcmp(list->items[index], string) != 0)
		index++;
	return index;
}
