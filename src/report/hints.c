#include "report/hints.h"

#include <string.h>

#include "base/memory.h"
#include "base/words.h"

#define OPTION_LETTERS "abcdefghijklmnopqrstuvwxyz-"
#define VALUE_LETTERS OPTION_LETTERS "0123456789_"

/* "Raise --timeout" is advice to someone who has given that option too. */
static bool is_about_changing(const char *clause)
{
	static const char *const signs[] = {"aise ",    "ower ",    "longer ", "ore --", "nother",
	                                    "Leave --", "only for", "Give --", "Set --"};
	for (size_t i = 0; i < ARRAY_LENGTH(signs); i++) {
		if (strstr(clause, signs[i]))
			return true;
	}
	return false;
}

/* Hints name these with the one value that they suggest. */
static bool is_named_with_value(const char *option)
{
	static const char *const options[] = {"--allow",         "--fail-on", "--schedule", "--frame-on",
	                                      "--warmup-frames", "--with",    "--metric"};
	return strings_contain(&(struct strings){.items = (char **)options, .count = ARRAY_LENGTH(options)},
	                       option);
}

static bool was_given(const char *option, const char *value, const struct strings *given)
{
	AUTO_FREE char *with_sign = string_format("%s=", option);
	for (size_t i = 0; i < given->count && !string_equal(given->items[i], "--"); i++) {
		const char *word = given->items[i];
		if (!string_equal(word, option) && !string_starts_with(word, with_sign))
			continue;
		if (!is_named_with_value(option))
			return true;
		const char *given_value = word + strlen(option);
		if (!*given_value && i + 1 < given->count)
			given_value = given->items[i + 1];
		if (*value && strstr(given_value, value))
			return true;
	}
	return false;
}

/*
 * Whether the clause tells the user to add an option that was given. With `--headless --schedule runs
 * --frames 20`:
 *
 *   "Use --headless."            stale
 *   "Use --schedule runs."       stale
 *   "Use --schedule lockstep."   kept: it names another value
 *   "Raise --frames."            kept: it is about changing the option
 */
static bool is_stale(const char *clause, const struct strings *given)
{
	/* A quoted command is another one. */
	if (is_about_changing(clause) || strstr(clause, "`framelab "))
		return false;
	for (const char *at = strstr(clause, "--"); at; at = strstr(at + 2, "--")) {
		size_t length = strspn(at, OPTION_LETTERS);
		const char *after = at + length + (at[length] == ' ');
		AUTO_FREE char *option = string_copy_part(at, length);
		AUTO_FREE char *value = string_copy_part(after, strspn(after, VALUE_LETTERS));
		if (was_given(option, value, given))
			return true;
	}
	return false;
}

/* Returns where the sentence offers an alternative, or NULL. */
static const char *find_alternative(const char *sentence)
{
	const char *found = strstr(sentence, "; or ");
	if (found)
		return found;
	found = strstr(sentence, ", or ");
	return found && strstr(found, "--") ? found : NULL;
}

static void add_sentence(struct text *hint, const char *sentence, const struct strings *given)
{
	const char *alternative = find_alternative(sentence);
	AUTO_FREE char *first =
		string_copy_part(sentence, alternative ? (size_t)(alternative - sentence) : strlen(sentence));
	if (is_stale(first, given))
		return;
	text_add(hint, hint->length > 0 ? " " : "");
	if (alternative && !is_about_changing(first) && is_stale(alternative, given))
		text_printf(hint, "%s.", first);
	else
		text_add(hint, sentence);
}

char *hint_without_given_options(const char *hint, const char *command_line)
{
	struct strings given = {0};
	struct text kept = {0};
	struct error ignored;
	if (command_line)
		words_split(command_line, &given, &ignored);
	text_add(&kept, "");
	for (const char *rest = hint; *rest;) {
		const char *end = strstr(rest, ". ");
		size_t length = end ? (size_t)(end - rest) + 1 : strlen(rest);
		AUTO_FREE char *sentence = string_copy_part(rest, length);
		add_sentence(&kept, sentence, &given);
		rest += end ? length + 1 : length;
	}
	strings_finish(&given);
	return text_take(&kept);
}

bool finding_is_routine(const struct finding *finding)
{
	return finding->severity == SEVERITY_NOTE && finding_kinds[finding->id].flags & FINDING_ROUTINE;
}

void findings_add_routine_words(const struct findings *findings, struct strings *words)
{
	if (findings_find(findings, FINDING_SOFTWARE_RENDERER))
		strings_add(words, "software renderer");
	if (findings_find(findings, FINDING_VIRTUAL_GPU))
		strings_add(words, "virtual GPU");
	if (findings_find(findings, FINDING_DIAGNOSTIC))
		strings_add(words, "times changed by probes or experiments");
}
