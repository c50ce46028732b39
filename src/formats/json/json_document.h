/*
 * Reads JSON as people type it and programs print it: with comments, trailing commas, NaN and Infinity (as
 * null). Unlike Jansson's reader, this one notes each member's line and every duplicate key.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/map.h"

struct json_duplicate {
	const json_t *object; /* it keeps the first value */
	char *key;
	unsigned line;
};

struct json_document {
	json_t *root;
	struct map lines;
	struct json_duplicate *duplicates;
	size_t duplicate_count;
	json_t *discarded;
	bool is_past_limit; /* which is why it was not read */
};

/* Reads one value, and returns where it ends, or NULL. The document needs finishing in any case. */
const char *json_document_parse(struct json_document *document, const char *text, struct error *error);
/* Loads a whole file of at most `max_mebibytes`, in any encoding that input.h reads. */
bool json_document_load(struct json_document *document, const char *path, unsigned max_mebibytes,
                        struct error *error);
/* Returns the line of an object's member. For a NULL or missing key, it returns that of the container. */
unsigned json_document_line(const struct json_document *document, const json_t *container, const char *key);
void json_document_finish(struct json_document *document);
