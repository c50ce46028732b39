/* JSON documents among a program's output, and the numbers in them by path. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/json/json_document.h"
#include "formats/parsers/parsers.h"

struct walk {
	const struct strings *wanted; /* globs; none for all */
	bool *is_found;
	struct parsed *parsed;
};

/* A path may also be asked for with dots. */
static bool is_wanted(const struct walk *walk, const char *path)
{
	AUTO_FREE char *dotted = string_substitute(path, "/", ".");
	bool is_any = walk->wanted->count == 0;
	for (size_t i = 0; i < walk->wanted->count; i++) {
		struct strings one = {.items = &walk->wanted->items[i], .count = 1};
		if (strings_match(&one, path) || strings_match(&one, dotted))
			is_any = walk->is_found[i] = true;
	}
	return is_any;
}

/* NOLINTNEXTLINE(misc-no-recursion): the reader limits the depth. */
static bool add_numbers(const struct walk *walk, json_t *value, const char *path, struct error *error)
{
	const char *key = NULL;
	json_t *member = NULL;
	size_t index = 0;
	if (json_is_number(value)) {
		if (!is_wanted(walk, path))
			return true;
		return parsed_add(walk->parsed, "", path, json_number_value(value), error);
	}
	json_object_foreach (value, key, member) {
		AUTO_FREE char *below = string_format("%s%s%s", path, *path ? "/" : "", *key ? key : "\"\"");
		if (!add_numbers(walk, member, below, error))
			return false;
	}
	json_array_foreach (value, index, member) {
		AUTO_FREE char *below = string_format("%s%s%zu", path, *path ? "/" : "", index);
		if (!add_numbers(walk, member, below, error))
			return false;
	}
	return true;
}

/* A document starts a line and ends one. Log lines such as "[info] …" are none. */
static bool read_documents(const struct parser *parser, const struct walk *walk, const char *output,
                           struct error *error)
{
	size_t count = 0;
	for (const char *line = output; *line; line += strcspn(line, "\n"), line += *line != '\0') {
		struct json_document document;
		const char *start = line + strspn(line, " \t");
		if (*start != '{' && *start != '[')
			continue;
		const char *inside = start + 1 + strspn(start + 1, " \t\r\n");
		bool is_meant = !*inside || *inside == (*start == '{' ? '"' : '{');
		const char *end = json_document_parse(&document, start, error);
		bool is_one = end && strchr("\r\n", end[strspn(end, " \t")]);
		bool is_read = false;
		if (!is_one && (end || !is_meant))
			is_read = true;
		else if (!is_one)
			error_add_context(error, "the JSON that starts with \"%.*s\"",
			                  (int)MIN(strcspn(start, "\r\n"), 60), start);
		else if (document.duplicate_count > 0)
			is_read = error_set(error, ERROR_WORKLOAD, "the JSON has the key \"%s\" twice",
			                    document.duplicates[0].key);
		else if (parser->kind == PARSER_JSON)
			is_read = add_numbers(walk, document.root, "", error);
		else
			is_read = google_benchmark_read(document.root, walk->parsed, error);
		json_document_finish(&document);
		if (!is_read)
			return false;
		count += is_one;
		line = is_one ? end : line;
	}
	if (count == 0 && parser->kind == PARSER_GOOGLE_BENCHMARK)
		return error_set(error, ERROR_WORKLOAD,
		                 "standard output holds no JSON: give the program --benchmark_format=json");
	if (count == 0)
		return error_set(error, ERROR_WORKLOAD, "standard output holds no JSON");
	return true;
}

bool json_output_read(const struct parser *parser, const char *output, struct parsed *parsed,
                      struct error *error)
{
	AUTO_FREE bool *is_found = memory_zeroed(parser->metrics.count, sizeof(*is_found));
	if (!read_documents(
		    parser,
		    &(struct walk){.wanted = &parser->metrics, .is_found = is_found, .parsed = parsed},
		    output, error))
		return false;
	for (size_t i = 0; i < parser->metrics.count; i++) {
		if (!is_found[i])
			return error_set(error, ERROR_WORKLOAD, "the JSON has no number at %s",
			                 parser->metrics.items[i]);
	}
	if (parsed->metrics.count == 0)
		return error_set(error, ERROR_WORKLOAD, "the JSON holds no number");
	return true;
}
