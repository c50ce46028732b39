/* Provides owned strings, growing text and string lists. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* NULL gives NULL. */
char *string_copy(const char *string);
char *string_copy_part(const char *string, size_t length);
char *string_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *string_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
/* Frees *slot and stores a copy of value. */
void string_replace(char **slot, const char *value);
/* A copy with every `part` replaced. */
char *string_substitute(const char *string, const char *part, const char *replacement);
/* Cuts blanks off both ends, in place. */
char *string_trim(char *string);
/* 16 hexadecimal digits of 64-bit FNV-1a. They are stored, so the function never changes. */
char *string_digest(const char *string);
/* Two NULLs are equal. */
bool string_equal(const char *a, const char *b);
bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);
/* The candidate that the word is most likely a typing mistake for, or NULL. */
const char *string_closest(const char *word, const char *const *candidates, size_t count);

/* Zeroed storage is empty text. */
struct text {
	char *data;
	size_t length;
	size_t capacity;
};

void text_add(struct text *text, const char *string);
void text_add_part(struct text *text, const char *bytes, size_t length);
void text_add_char(struct text *text, char character);
void text_repeat(struct text *text, const char *string, size_t times);
void text_printf(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *text_string(const struct text *text);
/* Hands the string to the caller and leaves the text empty. */
char *text_take(struct text *text);
void text_finish(struct text *text);

/* Owned strings. Once it has an item, `items` ends with NULL, as exec wants. */
struct strings {
	char **items;
	size_t count;
};

void strings_add(struct strings *list, const char *string);
void strings_add_owned(struct strings *list, char *string);
void strings_add_all(struct strings *list, const struct strings *more);
void strings_remove(struct strings *list, size_t index);
bool strings_contain(const struct strings *list, const char *string);
/* Whether one of them is the string, or matches it as a glob. */
bool strings_match(const struct strings *globs, const char *string);
/* The list's count if it is not there. */
size_t strings_index(const struct strings *list, const char *string);
char *strings_join(const struct strings *list, const char *separator);
/* The names of the bits that are set, with commas between. */
char *choices_join(unsigned bits, const char *const *names, size_t count);
void strings_finish(struct strings *list);
