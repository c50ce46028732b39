#include "base/words.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

#define BLANKS " \t\r\n"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static bool starts_operator(const char *word)
{
	return strchr("|&;<>", word[0]) || (isdigit((unsigned char)word[0]) && word[1] == '>');
}

/* Copies one word's characters and leaves the cursor after it, or on the quote that is never closed. */
static bool read_word(const char **cursor, struct text *word)
{
	const char *quote = NULL;
	const char *c = *cursor;
	for (; *c && (quote || !strchr(BLANKS, *c)); c++) {
		bool may_escape = *c == '\\' && c[1];
		bool escapes = may_escape && (!quote || (*quote == '"' && strchr("\"\\$`\n", c[1])));
		if (escapes) {
			c++;
			if (*c != '\n')
				text_add_char(word, *c);
		} else if (quote && *c == *quote) {
			quote = NULL;
		} else if (!quote && (*c == '\'' || *c == '"')) {
			quote = c;
		} else {
			text_add_char(word, *c);
		}
	}
	*cursor = quote ? quote : c;
	return !quote;
}

bool words_split(const char *line, struct strings *words, struct error *error)
{
	for (const char *c = line; *(c += strspn(c, BLANKS));) {
		if (c[0] == '\\' && c[1] == '\n') {
			c += 2;
			continue;
		}
		if (starts_operator(c)) {
			error_set(error, ERROR_INPUT, "\"%.*s\" at column %td needs a shell",
			          (int)strspn(c, "0123456789|&;<>"), c, c - line + 1);
			return error_hint(error, "add --shell, or quote it to pass it to the program");
		}
		struct text word = {0};
		if (!read_word(&c, &word)) {
			text_finish(&word);
			return error_set(error, ERROR_INPUT, "the %c at column %td is never closed", *c,
			                 c - line + 1);
		}
		strings_add_owned(words, text_take(&word));
	}
	return true;
}

static void add_quoted(struct text *line, const char *word)
{
	if (*word && !word[strspn(word, NAME_CHARACTERS "-+=:,./@%")]) {
		text_add(line, word);
		return;
	}
	text_add_char(line, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			text_add(line, "'\\''");
		else
			text_add_char(line, *word);
	}
	text_add_char(line, '\'');
}

char *words_join(const struct strings *words)
{
	struct text line = {0};
	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];
		size_t name_length = word_is_assignment(word) ? strcspn(word, "=") + 1 : 0;
		text_add(&line, i ? " " : "");
		text_add_part(&line, word, name_length);
		add_quoted(&line, word + name_length);
	}
	return text_take(&line);
}

bool word_is_assignment(const char *word)
{
	size_t length = strspn(word, NAME_CHARACTERS);
	return length > 0 && word[length] == '=' && !isdigit((unsigned char)word[0]);
}

static bool assigns(const char *assignment, const char *name)
{
	return string_starts_with(assignment, name) && assignment[strlen(name)] == '=';
}

void environment_inherit(struct strings *variables)
{
	for (char **variable = environ; *variable; variable++)
		strings_add(variables, *variable);
}

const char *environment_get(const struct strings *variables, const char *name)
{
	for (size_t i = 0; i < variables->count; i++) {
		if (assigns(variables->items[i], name))
			return variables->items[i] + strlen(name) + 1;
	}
	return NULL;
}

void environment_set(struct strings *variables, const char *name, const char *value)
{
	char *assignment = value ? string_format("%s=%s", name, value) : NULL;
	for (size_t i = variables->count; i-- > 0;) {
		if (assigns(variables->items[i], name))
			strings_remove(variables, i);
	}
	if (assignment)
		strings_add_owned(variables, assignment);
}

void environment_assign(struct strings *variables, const char *assignment)
{
	size_t length = strcspn(assignment, "=");
	AUTO_FREE char *name = string_copy_part(assignment, length);
	environment_set(variables, name, assignment[length] ? assignment + length + 1 : NULL);
}

void environment_prepend(struct strings *variables, const char *name, const char *value)
{
	const char *old = environment_get(variables, name);
	AUTO_FREE char *list = old && *old ? string_format("%s:%s", value, old) : string_copy(value);
	environment_set(variables, name, list);
}

void environment_leave_repository(struct strings *variables)
{
	environment_set(variables, "GIT_DIR", NULL);
	environment_set(variables, "GIT_WORK_TREE", NULL);
	environment_set(variables, "GIT_INDEX_FILE", NULL);
}

bool word_is_reference(const char *word)
{
	if (word[0] != '$')
		return false;
	size_t name_length = strspn(word + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
	return word[1] == '{' || word[1] == '(' || (name_length > 0 && !word[1 + name_length]);
}
