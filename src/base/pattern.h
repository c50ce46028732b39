/* Matches Perl-style patterns, in which ^ and $ match at each line. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/text.h"

struct pattern;

struct pattern_match {
	size_t start, end;             /* of all of it */
	size_t group_start, group_end; /* of the first group; as above where there is none */
};

enum pattern_result {
	PATTERN_MISSING,
	PATTERN_FOUND,
	PATTERN_TOO_HARD
};

struct pattern *pattern_create(const char *source, struct error *error);
const char *pattern_text(const struct pattern *pattern);
/* The first match from `offset` on. The text need not be UTF-8. `match` may be NULL. */
enum pattern_result pattern_find(const struct pattern *pattern, const char *text, size_t length,
                                 size_t offset, struct pattern_match *match);
bool pattern_has_group(const struct pattern *pattern);
/* The names of its named groups, sorted. */
void pattern_group_names(const struct pattern *pattern, struct strings *names);
/* Matches at the line's start. Adds NAME=text for each named group that took part. */
enum pattern_result pattern_capture(const struct pattern *pattern, const char *line, struct strings *groups);
/* The pattern may be NULL. */
void pattern_destroy(struct pattern *pattern);

struct patterns {
	struct pattern **items;
	size_t count;
};

bool patterns_add(struct patterns *patterns, const char *source, struct error *error);
void patterns_finish(struct patterns *patterns);
