#include "experiment/placeholder.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/words.h"

/* A shell gets the name in this variable, whose value it never reads as code. */
#define VARIABLE "framelab_workload"

static bool is_shell(const char *word)
{
	static const char *const shells[] = {"sh",   "bash", "dash", "zsh",  "ksh",
	                                     "mksh", "ash",  "csh",  "tcsh", "fish"};
	for (size_t i = 0; i < ARRAY_LENGTH(shells); i++) {
		if (string_equal(path_name(word), shells[i]))
			return true;
	}
	return false;
}

static bool is_script_option(const char *word)
{
	return (word[0] == '-' && word[1] != '-' && strchr(word, 'c')) || string_equal(word, "--command");
}

/* As in `bash -euo pipefail`. */
static bool takes_value(const char *option)
{
	if (option[1] != '-')
		return strpbrk(option, "oO") != NULL;
	return string_equal(option, "--rcfile") || string_equal(option, "--init-file");
}

bool placeholder_check(const char *line, struct error *error)
{
	struct strings words = {0};
	struct error ignored;
	bool is_in_shell_options = false;
	bool awaits_script = false;
	bool is_code = false;
	/* A line for a shell may not split to its end. The words before that point are checked all the same.
	 */
	words_split(line, &words, &ignored);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		if (is_in_shell_options && (word[0] == '-' || word[0] == '+')) {
			awaits_script = awaits_script || is_script_option(word);
			is_code = is_code ||
			          (string_starts_with(word, "--command=") && strstr(word, PLACEHOLDER));
			i += takes_value(word);
			continue;
		}
		is_code = is_code || (awaits_script && strstr(word, PLACEHOLDER));
		awaits_script = false;
		is_in_shell_options = is_shell(word);
	}
	strings_finish(&words);
	if (!is_code)
		return true;
	error_set(error, ERROR_INPUT, "the shell in \"%s\" would run a file's name as code", line);
	return error_hint(error, "use --shell, or pass the name as an argument: sh -c 'play \"$1\"' sh {}");
}

/* A program would take some relative names for an option, an assignment, a URL or a file of arguments. */
static char *unambiguous(const char *path)
{
	bool has_sign = strcspn(path, "=:") < strcspn(path, "/");
	if (has_sign || strchr("-+@", path[0]))
		return string_format("./%s", path);
	return string_copy(path);
}

static void add_single_quoted(struct text *line, const char *path)
{
	AUTO_FREE char *escaped = string_substitute(path, "'", "'\\''");
	text_printf(line, "'%s'", escaped);
}

/* `context` is the innermost quote or bracket that is open, or NUL. */
static void add_name(struct text *line, const char *path, char context, bool for_shell)
{
	bool is_quoted = context == '\'' || context == '"';
	if (is_quoted)
		text_add_char(line, context);
	if (for_shell)
		text_add(line, "\"$" VARIABLE "\"");
	else
		add_single_quoted(line, path);
	if (is_quoted)
		text_add_char(line, context);
}

static char innermost(const struct text *open)
{
	if (open->length == 0)
		return '\0';
	return open->data[open->length - 1];
}

static bool closes(char context, char character)
{
	return context == '(' ? character == ')' : character == context;
}

static bool opens(char context, char previous, char character, bool for_shell)
{
	if (context == '\'')
		return false;
	if (for_shell && character == '`')
		return true;
	if (for_shell && character == '(')
		return context != '"' || previous == '$';
	return context != '"' && (character == '\'' || character == '"');
}

static void add_words(struct text *filled, const char *line, const char *path, bool for_shell)
{
	struct text open = {0};
	char previous = '\0';
	for (const char *at = line; *at; previous = *at++) {
		char context = innermost(&open);
		if (string_starts_with(at, PLACEHOLDER)) {
			add_name(filled, path, context, for_shell);
			at++;
			continue;
		}
		text_add_char(filled, *at);
		bool escapes = *at == '\\' && at[1] && context != '\'';
		if (escapes)
			text_add_char(filled, *++at);
		else if (open.length > 0 && closes(context, *at))
			open.length--;
		else if (opens(context, previous, *at, for_shell))
			text_add_char(&open, *at);
	}
	text_finish(&open);
}

static bool is_url(const char *line)
{
	return strncasecmp(line, "http:", 5) == 0 || strncasecmp(line, "https:", 6) == 0 ||
	       strncasecmp(line, "file:", 5) == 0;
}

static char *fill_url(const char *line, const char *path)
{
	struct text encoded = {0};
	struct text filled = {0};
	size_t length = strcspn(line, " \t");
	for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
		if (isalnum(*at) || strchr("/-._", *at))
			text_add_char(&encoded, (char)*at);
		else
			text_printf(&encoded, "%%%02X", *at);
	}
	AUTO_FREE char *given = string_copy_part(line, length);
	AUTO_FREE char *url = string_substitute(given, PLACEHOLDER, text_string(&encoded));
	text_finish(&encoded);
	text_add(&filled, url);
	add_words(&filled, line + length, path, false);
	return text_take(&filled);
}

char *placeholder_fill(const char *line, const char *path, bool for_shell)
{
	struct text filled = {0};
	if (!line || !strstr(line, PLACEHOLDER))
		return string_copy(line);
	if (is_url(line))
		return fill_url(line, path);
	AUTO_FREE char *name = unambiguous(path);
	if (for_shell) {
		text_add(&filled, VARIABLE "=");
		add_single_quoted(&filled, name);
		text_add(&filled, "; ");
	}
	add_words(&filled, line, name, for_shell);
	return text_take(&filled);
}
