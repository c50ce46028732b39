/* Reads typed values out of a manifest. A fault is noted with its place, and the reading goes on. */
#pragma once

#include "formats/json/json_document.h"
#include "suite/manifest.h"

/* An object of the manifest. */
struct section {
	struct manifest *manifest;
	struct json_document *document;
	const json_t *source;
	json_t *members;   /* by key in lower case, with underscores */
	json_t *spellings; /* each such key as it was typed */
	char *place;       /* such as `scenario "terrain": parser: ` */
};

/* Takes `place`. Notes duplicate keys. */
struct section section_open(struct manifest *manifest, struct json_document *document, const json_t *object,
                            char *place);
/* Notes the keys that are in neither list. `more` may be NULL. */
void section_check_keys(const struct section *section, const char *const *keys, const struct strings *more);
void section_close(struct section *section);
/* `key` gives the line, and may be NULL. */
struct problem *section_refuse(const struct section *section, const char *key, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void section_refuse_error(const struct section *section, const char *key, const struct error *error);
/* Returns NULL where it is missing or null. */
json_t *section_value(const struct section *section, const char *key);
bool section_require(const struct section *section, const char *key);
/*
 * Returns the value if it is an object, and otherwise NULL. Notes any other type, and duplicate keys, as
 * problems.
 */
json_t *section_object(const struct section *section, const char *key);
char *section_text(const struct section *section, const char *key);
/* Reads a list, or a single value. Numbers are taken as their text. */
void section_list(const struct section *section, const char *key, struct strings *into);
void section_count(const struct section *section, const char *key, uint64_t min, uint64_t max,
                   uint64_t *into);
/* Returns a string, number or boolean as text, and NULL for anything else. */
char *scalar_text(const json_t *value);

/* These read the parts of a scenario that have files of their own. */
void manifest_read_parser(const struct section *scenario, struct parser *parser);
void manifest_read_gate(const struct section *scenario, struct gate_rules *rules);
