#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/words.h"
#include "suite/ci.h"

extern const char embedded_github_yml[], embedded_gitlab_yml[];

const char *const provider_names[PROVIDER_COUNT] = {"github", "gitlab"};

/* A mark in a template, and the option's value that takes its place. */
struct blank {
	const char *mark, *option;
	const char *value; /* may be NULL */
	bool is_shell;     /* it becomes a word of a script, and not a YAML string */
};

/* GitHub would evaluate ${{ }} wherever it stands, and GitLab a $ in a variable. */
static bool check_blank(const struct blank *blank, struct error *error)
{
	if (!blank->value)
		return true;
	if (redact_finds_literal(blank->value)) {
		error_set(error, ERROR_INPUT, "--%s has a secret in it, and the workflow would publish that",
		          blank->option);
		return error_hint(error,
		                  "keep it among your CI's secrets, and write $NAME in single quotes here");
	}
	if (!text_is_printable(blank->value) || strstr(blank->value, blank->is_shell ? "${{" : "$"))
		return error_set(
			error, ERROR_INPUT,
			"--%s: \"%s\" cannot stand in a workflow: it has a control character, or a $ "
			"that would be expanded",
			blank->option, blank->value);
	return true;
}

static char *quote(const struct blank *blank)
{
	const char *value = blank->value ? blank->value : "";
	if (blank->is_shell)
		return words_join(&(struct strings){.items = (char **)&value, .count = 1});
	AUTO_FREE char *doubled = string_substitute(value, "'", "''");
	return string_format("'%s'", doubled);
}

static bool check_cron(const char *cron, struct error *error)
{
	struct strings fields = {0};
	bool is_split = words_split(cron, &fields, error);
	bool is_cron = is_split && fields.count == 5;
	strings_finish(&fields);
	if (!is_cron)
		return error_set(error, ERROR_INPUT,
		                 "--cron: \"%s\" is not five fields, such as '17 3 * * *'", cron);
	return true;
}

/* The marks are replaced in one pass, because a value may look like a mark. */
static char *fill_in(const char *template, const struct blank *blanks, size_t count)
{
	struct text text = {0};
	while (*template) {
		const struct blank *blank = blanks;
		while (blank < blanks + count && !string_starts_with(template, blank->mark))
			blank++;
		if (blank == blanks + count) {
			text_add_char(&text, *template ++);
			continue;
		}
		AUTO_FREE char *quoted = quote(blank);
		text_add(&text, quoted);
		template += strlen(blank->mark);
	}
	return text_take(&text);
}

char *workflow_text(const struct workflow *workflow, struct error *error)
{
	const struct blank blanks[] = {
		{"@MANIFEST@", "manifest", workflow->manifest},
		{"@BRANCH@", "branch", workflow->branch},
		{"@CRON@", "cron", workflow->cron},
		{"@COMMIT@", "commit", workflow->commit},
		{"@PRESET@", "preset", workflow->preset},
		{"@CAPABILITY@", "capability", workflow->capability},
		{"@BUILD@", "build", workflow->build, .is_shell = true},
		{"@SETUP@", "setup", workflow->setup, .is_shell = true},
	};
	if (!check_cron(workflow->cron, error))
		return NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(blanks); i++) {
		if (!check_blank(&blanks[i], error))
			return NULL;
	}
	return fill_in(workflow->provider == PROVIDER_GITHUB ? embedded_github_yml : embedded_gitlab_yml,
	               blanks, ARRAY_LENGTH(blanks));
}
