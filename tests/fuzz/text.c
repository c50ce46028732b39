/* The small parsers of what users type and programs print, and the escapes that such text leaves by. */
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backend/local/output_checks.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/pattern.h"
#include "base/redact.h"
#include "base/units.h"
#include "base/words.h"
#include "formats/csv/csv_reader.h"
#include "formats/json/json_document.h"
#include "process/target.h"
#include "targets.h"

static struct error error;

static void read_quantities(const char *text)
{
	struct count_range range;
	int64_t ns = 0;
	uint64_t count = 0;
	double fraction = 0;
	trial_require(!parse_duration(text, &ns, &error) || ns >= 0, "a duration is not negative");
	trial_require(!parse_percent(text, &fraction, &error) || isfinite(fraction),
	              "a percentage is finite");
	trial_require(!parse_range(text, &range, &error) || (range.first >= 1 && range.first <= range.last),
	              "a range counts up from 1");
	trial_require(!parse_count(text, 1, UINT32_MAX, &count, &error) ||
	                      (count >= 1 && count <= UINT32_MAX),
	              "a count is within its bounds");
	parse_signed_duration(text, &ns, &error);
	csv_parse_whole(text, &ns);
}

static void read_command(const char *line, const struct strings *parts)
{
	struct strings words = {0};
	struct target target = {0};
	AUTO_FREE char *joined = words_join(parts);
	bool is_same = words_split(joined, &words, &error) && words.count == parts->count;
	for (size_t i = 0; is_same && i < words.count; i++)
		is_same = string_equal(words.items[i], parts->items[i]);
	trial_require(is_same, "joined words split as they were");
	strings_finish(&words);
	target_from_line(&target, line, false, &error);
	target_finish(&target);
}

static void redact(const char *text, const struct strings *parts)
{
	struct strings redacted = {0};
	free(redact_text(text));
	redact_words(parts, &redacted);
	free(redact_quote(text));
	strings_finish(&redacted);
	redact_finds_literal(text);
}

static void escape(const char *text)
{
	AUTO_FREE char *valid = escape_utf8(text);
	AUTO_FREE char *terminal = escape_terminal(text);
	AUTO_FREE char *xml = escape_xml(text);
	AUTO_FREE char *name = escape_file_name(text);
	json_t *string = json_string(valid);
	trial_require(string != NULL, "escaped text is UTF-8");
	trial_require(!strpbrk(terminal, "\033\r\b"), "escaped text cannot move the cursor");
	trial_require(!strpbrk(xml, "<\""), "escaped text opens no tag and ends no attribute");
	trial_require(*name && !strchr(name, '/') && !string_equal(name, ".") && !string_equal(name, ".."),
	              "an escaped name is that of a file in its folder");
	trial_require(escape_width(valid) <= 2 * strlen(valid), "no character is wider than two columns");
	free(escape_markdown(text));
	json_decref(string);
}

/* The whole input is the program's output. */
static void search_output(const char *source, const char *path, const char *line)
{
	struct output_rules rules = {0};
	struct recording result = {0};
	struct strings groups = {0};
	if (!patterns_add(&rules.scores, source, &error))
		return;
	rules.required = rules.rejected = rules.scores;
	strings_add(&rules.score_names, "score");
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	output_checks(&(struct output){.path = (char *)path, .file_fd = fd}, &rules,
	              &(struct wire_validation){0}, &result, &error);
	pattern_group_names(rules.scores.items[0], &groups);
	pattern_capture(rules.scores.items[0], line, &groups);
	strings_finish(&groups);
	strings_finish(&rules.score_names);
	patterns_finish(&rules.scores);
	recording_finish(&result);
}

/* Strings between NULs: a text, perhaps a pattern, and more words. */
void fuzz_text(const struct trial *trial)
{
	struct strings parts = {0};
	struct json_document document;
	trial_split(trial, &parts);
	const char *text = parts.count > 0 ? parts.items[0] : "";
	read_quantities(text);
	read_command(text, &parts);
	redact(text, &parts);
	escape(text);
	json_document_parse(&document, text, &error);
	json_document_finish(&document);
	if (parts.count > 1)
		search_output(parts.items[1], trial->path, text);
	strings_finish(&parts);
}
