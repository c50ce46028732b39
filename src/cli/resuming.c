#include "cli/resuming.h"

#include <string.h>

#include "base/file.h"
#include "base/inputs.h"
#include "base/invocation.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/words.h"
#include "model/result_kinds.h"

/* These say only how to show one invocation's result. */
static const char *const passing_names[] = {"output", "json", "quiet", "verbose", "html", "force"};
/* These keep their stored value, unless they are given again. The first two replace each other. */
static const char *const changeable_names[] = {"budget", "pairs", "threshold", "fail-on", "explain"};

static bool take_nothing(const struct option *option, const char *value, void *field, struct error *error)
{
	return true;
}

const struct option resume_options[] = {
	{"resume", "DIR", take_nothing, 0,
         "Go on with the inconclusive or interrupted result in DIR, and keep its pairs. The arms and options "
         "are the "
         "stored ones. --budget and --pairs say how much to add."},
	{0},
};

static bool load(struct resuming *resuming, const char *folder, struct error *error)
{
	for (enum result_kind kind = 0; kind < RESULT_KIND_COUNT; kind++) {
		AUTO_FREE char *path = path_join(folder, result_kinds[kind].json);
		if (!file_exists(path))
			continue;
		resuming->document = json_load_result(path, error);
		inputs_forget(path);
		return resuming->document != NULL;
	}
	return error_set(error, ERROR_INPUT, "--resume: %s is no result folder", folder);
}

/* The words after the command's name. */
static bool split_invocation(const struct command *command, const char *line, struct strings *words,
                             struct error *error)
{
	struct strings all = {0};
	bool is_split = line && words_split(line, &all, error);
	bool is_own = is_split && all.count >= 2 && string_equal(all.items[1], command->name);
	for (size_t i = 2; is_own && i < all.count; i++)
		strings_add(words, all.items[i]);
	strings_finish(&all);
	return is_own || error_set(error, ERROR_INPUT, "--resume: `framelab %s` did not make that result",
	                           command->name);
}

static void drop(const struct command *command, const char *name, struct strings *words)
{
	struct strings dropped = {0};
	options_extract(command, name, words, &dropped, NULL);
	strings_finish(&dropped);
}

/* Moves what may change out of both lists and into `merged`. What is left of each says what is measured. */
static void merge_changes(const struct command *command, struct strings *given, struct strings *stored,
                          struct strings *merged)
{
	for (size_t i = 0; i < ARRAY_LENGTH(passing_names); i++) {
		options_extract(command, passing_names[i], given, merged, NULL);
		drop(command, passing_names[i], stored);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(changeable_names); i++) {
		if (!options_extract(command, changeable_names[i], given, merged, NULL))
			continue;
		drop(command, changeable_names[i], stored);
		if (i < 2)
			drop(command, changeable_names[1 - i], stored);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(changeable_names); i++)
		options_extract(command, changeable_names[i], stored, merged, NULL);
}

static void set_invocation(const struct command *command, const struct strings *arguments)
{
	struct strings words = {0};
	strings_add(&words, command->name);
	strings_add_all(&words, arguments);
	invocation_set(words.items);
	strings_finish(&words);
}

/* The stored words have had their secrets masked, so the given ones are compared as they would be stored. */
static bool check_same(const struct command *command, const struct strings *given,
                       const struct strings *stored, struct error *error)
{
	struct strings masked = {0};
	set_invocation(command, given);
	bool is_split = split_invocation(command, invocation_line(), &masked, error);
	AUTO_FREE char *new_line = words_join(&masked);
	AUTO_FREE char *old_line = words_join(stored);
	strings_finish(&masked);
	if (!is_split || string_equal(new_line, old_line))
		return is_split;
	error_set(error, ERROR_INPUT, "--resume: what is measured cannot change, and it was: %s", old_line);
	return error_hint(
		error,
		"give only --budget, --pairs, --threshold, --fail-on, --explain and options of the output");
}

static bool check_has_no_secret(const struct strings *stored, struct error *error)
{
	AUTO_FREE char *line = words_join(stored);
	if (!strstr(line, REDACTED))
		return true;
	error_set(error, ERROR_INPUT, "--resume: the stored command line lacks a secret: %s", line);
	return error_hint(error, "give those words again, with the secret, beside --resume");
}

static bool rebuild(struct resuming *resuming, const struct command *command, const char *folder,
                    struct strings *given, struct error *error)
{
	struct strings stored = {0};
	const char *line = json_string_value(json_object_get(resuming->document, "invocation"));
	const char *output = NULL;
	bool is_rebuilt = split_invocation(command, line, &stored, error);
	if (options_extract(command, "output", given, &resuming->arguments, &output) &&
	    !string_equal(output, folder))
		is_rebuilt =
			error_set(error, ERROR_INPUT, "--resume writes to its own folder, so leave -o out");
	if (!output)
		strings_add_owned(&resuming->arguments, string_format("--output=%s", folder));
	merge_changes(command, given, &stored, &resuming->arguments);
	if (is_rebuilt && given->count > 0)
		is_rebuilt = check_same(command, given, &stored, error);
	else if (is_rebuilt)
		is_rebuilt = check_has_no_secret(&stored, error);
	strings_add_all(&resuming->arguments, given->count > 0 ? given : &stored);
	set_invocation(command, &resuming->arguments);
	strings_finish(&stored);
	return is_rebuilt;
}

bool resuming_begin(struct resuming *resuming, const struct command *command, char **given,
                    struct error *error)
{
	struct strings words = {0};
	struct strings option = {0};
	const char *folder = NULL;
	*resuming = (struct resuming){0};
	for (char **word = given; *word; word++)
		strings_add(&words, *word);
	if (!options_extract(command, "resume", &words, &option, &folder)) {
		resuming->arguments = words;
		return true;
	}
	bool is_ready = (folder && *folder) || error_set(error, ERROR_INPUT, "--resume needs a value: DIR");
	if (is_ready)
		is_ready = load(resuming, folder, error);
	if (is_ready)
		is_ready = rebuild(resuming, command, folder, &words, error);
	strings_finish(&words);
	strings_finish(&option);
	return is_ready;
}

void resuming_finish(struct resuming *resuming)
{
	strings_finish(&resuming->arguments);
	json_decref(resuming->document);
}
