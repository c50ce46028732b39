#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

struct pattern {
	char *source;
	pcre2_code *code;
};

struct pattern *pattern_create(const char *source, struct error *error)
{
	int reason = 0;
	PCRE2_SIZE place = 0;
	pcre2_compile_context *context = pcre2_compile_context_create(NULL);
	if (context)
		pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
	                                 PCRE2_MULTILINE | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &reason,
	                                 &place, context);
	pcre2_compile_context_free(context);
	if (!code || !*source) {
		PCRE2_UCHAR message[128] = "it is empty";
		if (!code)
			pcre2_get_error_message(reason, message, sizeof(message));
		pcre2_code_free(code);
		error_set(error, ERROR_INPUT, "the pattern \"%s\" is wrong at character %zu: %s", source,
		          place + 1, message);
		return NULL;
	}
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
	struct pattern *pattern = memory_zeroed(1, sizeof(*pattern));
	*pattern = (struct pattern){.source = string_copy(source), .code = code};
	return pattern;
}

const char *pattern_text(const struct pattern *pattern)
{
	return pattern->source;
}

bool pattern_has_group(const struct pattern *pattern)
{
	uint32_t count = 0;
	pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &count);
	return count > 0;
}

enum pattern_result pattern_find(const struct pattern *pattern, const char *text, size_t length,
                                 size_t offset, struct pattern_match *match)
{
	pcre2_match_data *data = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	if (!data)
		return PATTERN_TOO_HARD;
	int groups = pcre2_match(pattern->code, (PCRE2_SPTR)text, length, offset, 0, data, NULL);
	if (groups == PCRE2_ERROR_JIT_STACKLIMIT)
		groups = pcre2_match(pattern->code, (PCRE2_SPTR)text, length, offset, PCRE2_NO_JIT, data,
		                     NULL);
	if (groups > 0 && match) {
		const PCRE2_SIZE *places = pcre2_get_ovector_pointer(data);
		const PCRE2_SIZE *group = places;
		/* In "a(1)|b(2)", the first group that took part. */
		for (size_t i = (size_t)groups - 1; i > 0; i--)
			group = places[i * 2] != PCRE2_UNSET ? places + i * 2 : group;
		*match = (struct pattern_match){.start = MIN(places[0], places[1]),
		                                .end = places[1],
		                                .group_start = MIN(group[0], group[1]),
		                                .group_end = group[1]};
	}
	pcre2_match_data_free(data);
	if (groups > 0)
		return PATTERN_FOUND;
	if (groups == PCRE2_ERROR_NOMATCH)
		return PATTERN_MISSING;
	return PATTERN_TOO_HARD;
}

void pattern_group_names(const struct pattern *pattern, struct strings *names)
{
	uint32_t count = 0;
	uint32_t size = 0;
	const char *table = NULL;
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, &table);
	/* Each entry begins with the group's number, in two bytes. */
	for (size_t i = 0; i < count; i++) {
		if (!strings_contain(names, table + i * size + 2))
			strings_add(names, table + i * size + 2);
	}
}

enum pattern_result pattern_capture(const struct pattern *pattern, const char *line, struct strings *groups)
{
	struct strings names = {0};
	pcre2_match_data *data = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	if (!data)
		return PATTERN_TOO_HARD;
	int result = pcre2_match(pattern->code, (PCRE2_SPTR)line, PCRE2_ZERO_TERMINATED, 0, PCRE2_ANCHORED,
	                         data, NULL);
	if (result > 0)
		pattern_group_names(pattern, &names);
	for (size_t i = 0; i < names.count; i++) {
		PCRE2_UCHAR *text = NULL;
		PCRE2_SIZE length = 0;
		if (pcre2_substring_get_byname(data, (PCRE2_SPTR)names.items[i], &text, &length) == 0)
			strings_add_owned(groups, string_format("%s=%s", names.items[i], (const char *)text));
		pcre2_substring_free(text);
	}
	strings_finish(&names);
	pcre2_match_data_free(data);
	if (result > 0)
		return PATTERN_FOUND;
	if (result == PCRE2_ERROR_NOMATCH)
		return PATTERN_MISSING;
	return PATTERN_TOO_HARD;
}

void pattern_destroy(struct pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_code_free(pattern->code);
	free(pattern->source);
	free(pattern);
}

bool patterns_add(struct patterns *patterns, const char *source, struct error *error)
{
	struct pattern *pattern = pattern_create(source, error);
	if (pattern)
		*ARRAY_APPEND(patterns->items, patterns->count) = pattern;
	return pattern != NULL;
}

void patterns_finish(struct patterns *patterns)
{
	for (size_t i = 0; i < patterns->count; i++)
		pattern_destroy(patterns->items[i]);
	free(patterns->items);
	*patterns = (struct patterns){0};
}
