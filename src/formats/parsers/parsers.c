#include "formats/parsers/parsers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"

bool line_walk_step(struct line_walk *walk)
{
	if (!*walk->rest && walk->next) {
		walk->rest = walk->next;
		walk->next = NULL;
	}
	if (!*walk->rest) {
		text_finish(&walk->kept);
		return false;
	}
	const char *at = walk->rest;
	walk->kept.length = 0;
	for (;;) {
		size_t length = strcspn(at, "\r\n\033");
		text_add_part(&walk->kept, at, length);
		at += length;
		if (*at != '\033')
			break;
		at += at[1] == '[' ? 2 + strspn(at + 2, "0123456789;?") : 1;
		at += *at == 'm' || *at == 'K';
	}
	walk->rest = at + (string_starts_with(at, "\r\n") ? 2 : *at != '\0');
	walk->line = string_trim(walk->kept.data);
	return true;
}

bool line_walk_fail(struct line_walk *walk, struct error *error)
{
	error_add_context(error, "in the line \"%.300s\"", walk->line);
	text_finish(&walk->kept);
	return false;
}

bool parsed_add(struct parsed *parsed, const char *prefix, const char *name, double value,
                struct error *error)
{
	AUTO_FREE char *raw = string_format("%s%s", prefix, name);
	AUTO_FREE char *whole = escape_utf8(raw);
	size_t known = names_count(&parsed->names);
	if (names_add_string(&parsed->names, whole) != known) {
		error_set(error, ERROR_WORKLOAD, "%s comes twice in one run", whole);
		return error_hint(error, "Let the parser's identity, key or label tell the results apart.");
	}
	metrics_append(&parsed->metrics, whole, value);
	return true;
}

bool parsed_number(const char *name, const char *text, double *value, struct error *error)
{
	char *end = NULL;
	*value = strtod(text, &end);
	bool is_whole_text = end != text && !end[strspn(end, " \t")];
	if (is_whole_text && isfinite(*value) && !strpbrk(text, "xX"))
		return true;
	return error_set(error, ERROR_WORKLOAD, "%s is \"%.100s\", which is not a plain, finite number", name,
	                 text);
}

char *parsed_prefix(const struct strings *keys, const struct strings *columns, const struct strings *cells)
{
	struct text prefix = {0};
	for (size_t i = 0; i < keys->count; i++)
		text_printf(&prefix, "%s=%s/", keys->items[i],
		            cells->items[strings_index(columns, keys->items[i])]);
	return text_take(&prefix);
}

bool parser_read(const struct parser *parser, const char *output, const char *errors, struct parsed *parsed,
                 struct error *error)
{
	static const char mark[] = "\xef\xbb\xbf";
	output += string_starts_with(output, mark) ? strlen(mark) : 0;
	struct line_walk walk = {.rest = output, .next = errors};
	switch (parser->kind) {
	case PARSER_KEY_VALUE:
		return key_value_read(parser, walk, parsed, error);
	case PARSER_CSV:
		return csv_read(parser, walk, parsed, error);
	case PARSER_REGEX:
		return regex_read(parser, walk, parsed, error);
	case PARSER_TAGGED_ROWS:
		return tagged_rows_read(parser, walk, parsed, error);
	default:
		return json_output_read(parser, output, parsed, error);
	}
}

void parsed_finish(struct parsed *parsed)
{
	metrics_finish(&parsed->metrics);
	names_finish(&parsed->names);
	strings_finish(&parsed->observed);
}
