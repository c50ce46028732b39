#include "options/options.h"

#include <string.h>

#include "base/memory.h"
#include "base/units.h"

/* Still exact in a JSON reader's double. */
#define MAX_COUNT (UINT64_C(1) << 53)

bool option_flag(const struct option *option, const char *value, void *field, struct error *error)
{
	*(bool *)field = true;
	return true;
}

bool option_text(const struct option *option, const char *value, void *field, struct error *error)
{
	*(const char **)field = value;
	if (!*value)
		return error_set(error, ERROR_INPUT, "the value is empty");
	return true;
}

bool option_list(const struct option *option, const char *value, void *field, struct error *error)
{
	strings_add(field, value);
	return true;
}

bool option_count(const struct option *option, const char *value, void *field, struct error *error)
{
	return parse_count(value, option->min, option->max ? option->max : MAX_COUNT, field, error);
}

bool option_duration(const struct option *option, const char *value, void *field, struct error *error)
{
	if (!parse_duration(value, field, error))
		return false;
	if (*(int64_t *)field < (int64_t)option->min)
		return error_set(error, ERROR_INPUT, "it must be above zero");
	return true;
}

bool option_percent(const struct option *option, const char *value, void *field, struct error *error)
{
	return parse_percent(value, field, error);
}

bool option_range(const struct option *option, const char *value, void *field, struct error *error)
{
	return parse_range(value, field, error);
}

bool option_choice(const struct option *option, const char *value, void *field, struct error *error)
{
	struct text choices = {0};
	for (size_t i = 0; i < option->choice_count; i++) {
		if (strcmp(option->choices[i], value) == 0) {
			*(unsigned *)field = (unsigned)i;
			return true;
		}
	}
	for (size_t i = 0; i < option->choice_count; i++)
		text_printf(&choices, "%s%s", i ? ", " : "", option->choices[i]);
	const char *closest = string_closest(value, option->choices, option->choice_count);
	error_set(error, ERROR_INPUT, "\"%s\" is not one of %s", value, text_string(&choices));
	text_finish(&choices);
	if (closest)
		error_hint(error, "did you mean \"%s\"?", closest);
	return false;
}

bool option_choice_set(const struct option *option, const char *value, void *field, struct error *error)
{
	for (const char *item = value;; item += strcspn(item, ",") + 1) {
		const char *start = item + strspn(item, " ");
		AUTO_FREE char *name = string_copy_part(start, strcspn(start, ","));
		unsigned index = 0;
		if (!option_choice(option, name, &index, error))
			return false;
		*(unsigned *)field |= 1U << index;
		if (!strchr(item, ','))
			return true;
	}
}

struct match {
	const struct option_group *group;
	const struct option *option; /* NULL if there is none */
	const char *value;           /* if it is part of the same word */
};

static struct match match_word(const struct command *command, const char *word)
{
	size_t length = strcspn(word, "=");
	for (const struct option_group *group = command->groups; group->options; group++) {
		for (const struct option *option = group->options; option->name; option++) {
			if (word[1] == '-' && length == strlen(option->name) + 2 &&
			    strncmp(word + 2, option->name, length - 2) == 0)
				return (struct match){.group = group,
				                      .option = option,
				                      .value = word[length] ? word + length + 1 : NULL};
			if (word[1] == option->letter && (!word[2] || word[2] == '='))
				return (struct match){
					.group = group, .option = option, .value = word[2] ? word + 3 : NULL};
		}
	}
	return (struct match){0};
}

static bool refuse_unknown(const struct command *command, const char *word, struct error *error)
{
	struct strings names = {0};
	AUTO_FREE char *name = string_copy_part(word, strcspn(word, "="));
	for (const struct option_group *group = command->groups; group->options; group++) {
		for (const struct option *option = group->options; option->name; option++)
			strings_add(&names, option->name);
	}
	const char *closest =
		string_closest(name + strspn(name, "-"), (const char *const *)names.items, names.count);
	error_set(error, ERROR_INPUT, "%s has no option %s", command->name, name);
	if (closest)
		error_hint(error, "did you mean --%s?", closest);
	else if (!command->takes_target && !strstr(command->operands, "'A'"))
		error_hint(error, "see `framelab %s --help`", command->name);
	else
		error_hint(error, "see `framelab %s --help`; a program's own options go %s", command->name,
		           command->takes_target ? "after its name" : "inside the quotes of its arm");
	strings_finish(&names);
	return false;
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1];
}

/* Whether the option's value is in the word after it. */
static bool needs_next_word(struct match match)
{
	return match.option->value_name && !match.value && !match.option->has_optional_value;
}

/* Advances *cursor to the option's last word. */
static bool take_option(const struct command *command, char ***cursor, void *settings, struct error *error)
{
	struct match match = match_word(command, **cursor);
	const struct option *option = match.option;
	if (!option)
		return refuse_unknown(command, **cursor, error);
	if (!option->value_name && match.value)
		return error_set(error, ERROR_INPUT, "--%s takes no value", option->name);
	if (needs_next_word(match)) {
		const char *next = (*cursor)[1];
		bool is_value = next && strcmp(next, "--") != 0;
		if (!is_value || (is_option(next) && match_word(command, next).option))
			return error_set(error, ERROR_INPUT, "--%s needs a value: %s", option->name,
			                 option->value_name);
		match.value = *++*cursor;
	}
	/* A number after an option with an optional value would be taken for the program, or for an arm. */
	const char *word = (*cursor)[1];
	bool is_number = word && *word && !word[strspn(word, "0123456789.")];
	if (option->has_optional_value && !match.value && is_number)
		return error_set(error, ERROR_INPUT, "write --%s=%s, with the equals sign", option->name,
		                 word);
	void *field = (char *)settings + match.group->offset + option->offset;
	bool is_taken = option->take(option, match.value, field, error);
	while (is_taken && option->takes_several && (*cursor)[1] && !is_option((*cursor)[1]))
		is_taken = option->take(option, *++*cursor, field, error);
	if (!is_taken)
		return error_add_context(error, "--%s", option->name);
	return true;
}

bool options_parse(const struct command *command, char **arguments, void *settings, struct strings *operands,
                   struct error *error)
{
	bool in_options = true;
	for (char **cursor = arguments; *cursor; cursor++) {
		if (in_options && strcmp(*cursor, "--") == 0) {
			in_options = false;
		} else if (in_options && is_option(*cursor)) {
			if (!take_option(command, &cursor, settings, error))
				return false;
		} else {
			strings_add(operands, *cursor);
			in_options = in_options && !command->takes_target;
		}
	}
	return true;
}

bool options_parse_alone(const struct command *command, char **arguments, void *settings, struct error *error)
{
	struct strings operands = {0};
	bool is_parsed = options_parse(command, arguments, settings, &operands, error);
	if (is_parsed && operands.count > 0) {
		error_set(error, ERROR_INPUT, "%s takes only options, and not \"%s\"", command->name,
		          operands.items[0]);
		is_parsed = error_hint(error, "see `framelab %s --help`", command->name);
	}
	strings_finish(&operands);
	return is_parsed;
}

const struct option *options_find_difference(const struct command *command, char **one, char **other,
                                             bool (*may_differ)(const struct option *option))
{
	for (size_t i = 0; one[i] && other[i] && is_option(one[i]) && strcmp(one[i], "--") != 0; i++) {
		struct match match = match_word(command, one[i]);
		const struct option *option = match.option;
		if (option != match_word(command, other[i]).option)
			return option;
		if (needs_next_word(match))
			i++;
		if (!string_equal(one[i], other[i]) && !may_differ(option))
			return option;
	}
	return NULL;
}

bool options_extract(const struct command *command, const char *name, struct strings *words,
                     struct strings *taken, const char **value)
{
	struct strings rest = {0};
	size_t before = taken->count;
	bool in_options = true;
	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];
		if (strcmp(word, "--") == 0 || (command->takes_target && !is_option(word)))
			in_options = false;
		struct match match =
			in_options && is_option(word) ? match_word(command, word) : (struct match){0};
		bool is_wanted = match.option && strcmp(match.option->name, name) == 0;
		bool has_next = match.option && needs_next_word(match) && i + 1 < words->count;
		struct strings *into = is_wanted ? taken : &rest;
		strings_add(into, word);
		if (has_next)
			strings_add(into, words->items[++i]);
		if (is_wanted && value)
			*value = has_next ? taken->items[taken->count - 1]
			                  : match_word(command, taken->items[taken->count - 1]).value;
	}
	strings_finish(words);
	*words = rest;
	return taken->count > before;
}

bool options_ask_for_help(const struct command *command, char **arguments)
{
	for (char **cursor = arguments; *cursor && strcmp(*cursor, "--") != 0; cursor++) {
		if (strcmp(*cursor, "--help") == 0 || strcmp(*cursor, "-h") == 0)
			return true;
		if (!is_option(*cursor) && command->takes_target)
			return false;
		struct match match = is_option(*cursor) ? match_word(command, *cursor) : (struct match){0};
		if (match.option && needs_next_word(match) && cursor[1])
			cursor++;
	}
	return false;
}
