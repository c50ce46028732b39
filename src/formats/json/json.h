/* Reads and writes JSON documents, with tables that map a struct's fields to keys in both directions. */
#pragma once

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

#include "formats/io/input.h"

enum {
	RESULT_SCHEMA = 1
};

enum json_kind {
	KIND_TEXT,
	KIND_BOOL,
	KIND_INT,
	KIND_U32,
	KIND_I64,
	KIND_U64,
	KIND_NUMBER,
	KIND_NAME
};

/* A table of these ends with a zeroed one. NULL text is left out; a NaN is null. */
struct json_field {
	const char *key;
	enum json_kind kind;
	size_t offset;
	bool zero_is_absent;
	const char *const *names; /* for an enum */
	size_t name_count;
	bool is_required;
};

/* clang-format off */
#define JSON_KIND(type, member) _Generic(((type *)0)->member, char *: KIND_TEXT, bool: KIND_BOOL, int: KIND_INT, \
	uint32_t: KIND_U32, int64_t: KIND_I64, uint64_t: KIND_U64, double: KIND_NUMBER)
#define JSON_FIELD(key, type, member) {key, JSON_KIND(type, member), offsetof(type, member)}
#define JSON_REQUIRED(key, type, member) {key, JSON_KIND(type, member), offsetof(type, member), .is_required = true}
#define JSON_OPTIONAL(key, type, member) {key, JSON_KIND(type, member), offsetof(type, member), true}
#define JSON_NAME(key, type, member, names) \
	{key, KIND_NAME, offsetof(type, member), false, names, sizeof(names) / sizeof((names)[0])}
/* clang-format on */

/* Bytes that are not UTF-8 are replaced. */
json_t *json_text(const char *string);
/* Returns whether the value is whole, and small enough that a double holds every whole number up to it. */
bool figure_is_whole(double value);
/* Whole numbers are written without a point, and what is not finite as null. */
json_t *json_figure(double value);
/* Sets the member, and takes over the reference to `value`. */
void json_put(json_t *object, const char *key, json_t *value);
/* Appends an empty object to the array under `key`, which is made if need be. Returns that object. */
json_t *json_append_object(json_t *object, const char *key);
/* Returns `object`. */
json_t *json_put_fields(json_t *object, const struct json_field *fields, const void *from);
/* Returns a new object with `schema`, `kind` and framelab's version. */
json_t *json_result(const char *kind);
/* This is json_result() with `invocation` added, which is the command line that is running. */
json_t *json_measured_result(const char *kind);

/* Keys that are missing or null leave their field zero or NaN, unless it is required. Errors name the key. */
bool json_get_fields(const json_t *object, const struct json_field *fields, void *into, struct error *error);
/* The object or array under `key`. *member is NULL if there is none, which the other getters accept. */
bool json_get_member(const json_t *object, const char *key, json_type type, json_t **member,
                     struct error *error);
/* Calls `read` for each object in the array under `key`. */
bool json_get_each(const json_t *object, const char *key,
                   bool (*read)(const json_t *, void *, struct error *), void *into, struct error *error);

/* Returns the document as indented text that ends in a newline. */
char *json_print(const json_t *document);
bool json_save(const json_t *document, const char *path, struct error *error);
/* Parses the rest of the input, which stays buffered. Errors of these two do not name the file. */
json_t *json_read_input(struct input *input, struct error *error);
bool json_check_result(const json_t *document, struct error *error);
/* Loads a framelab result of a schema that this version knows. Its `kind` is a string. */
json_t *json_load_result(const char *path, struct error *error);
const char *json_result_kind(const json_t *document);
