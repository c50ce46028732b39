#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/words.h"
#include "suite/ci.h"

extern const char embedded_github_yml[], embedded_gitlab_yml[];

const char *const provider_names[PROVIDER_COUNT] = {"github", "gitlab"};

/* GitHub would evaluate ${{ }} wherever it stands, and GitLab a $ in a variable. */
static bool check_value(const char *value, bool is_variable, struct error *error)
{
	AUTO_FREE char *shown = escape_terminal(value);
	return (strcmp(shown, value) == 0 && !strstr(value, is_variable ? "$" : "${{")) ||
	       error_set(error, ERROR_INPUT,
	                 "\"%s\" cannot stand in a workflow: it has a control character, or a $ that would "
	                 "be expanded",
	                 value);
}

static char *quote(const char *value)
{
	AUTO_FREE char *doubled = string_substitute(value, "'", "''");
	return string_format("'%s'", doubled);
}

char *workflow_text(const struct workflow *workflow, struct error *error)
{
	static const char *const marks[] = {"@MANIFEST@", "@BRANCH@", "@CRON@", "@OPTIONS@"};
	struct strings fields = {0};
	struct text text = {0};
	AUTO_FREE char *options = words_join(&workflow->options);
	bool is_cron = words_split(workflow->cron, &fields, error) && fields.count == 5;
	strings_finish(&fields);
	if (!(is_cron ||
	      error_set(error, ERROR_INPUT, "--cron: \"%s\" is not five fields, such as '17 3 * * *'",
	                workflow->cron)) ||
	    !check_value(workflow->cron, true, error) || !check_value(workflow->manifest, true, error) ||
	    !check_value(workflow->branch, true, error) || !check_value(options, false, error))
		return NULL;
	char *values[] = {quote(workflow->manifest), quote(workflow->branch), quote(workflow->cron),
	                  string_format("%s%s", *options ? " " : "", options)};
	for (const char *at = workflow->provider == PROVIDER_GITHUB ? embedded_github_yml
	                                                            : embedded_gitlab_yml;
	     *at;) {
		size_t i = 0;
		while (i < ARRAY_LENGTH(marks) && !string_starts_with(at, marks[i]))
			i++;
		if (i < ARRAY_LENGTH(marks))
			text_add(&text, values[i]);
		else
			text_add_char(&text, *at);
		at += i < ARRAY_LENGTH(marks) ? strlen(marks[i]) : 1;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
		free(values[i]);
	return text_take(&text);
}
