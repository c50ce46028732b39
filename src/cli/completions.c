#include "cli/completions.h"

#include <string.h>

#include "base/memory.h"
#include "cli/commands.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `option` */
#define FOR_EACH_OPTION(option, command)                                                                     \
	for (const struct option_group *group = (command)->groups; group->options; group++)                  \
		for (const struct option *option = group->options; option->name; option++)
/* NOLINTEND(bugprone-macro-parentheses) */

static char *first_word(const struct command *command)
{
	return string_copy_part(command->name, strcspn(command->name, " "));
}

/* The words that can follow `family`, or with "" the command's own name. */
static char *words_after(const char *family)
{
	struct strings words = {0};
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		AUTO_FREE char *first = first_word(listed->command);
		const char *second = strchr(listed->command->name, ' ');
		const char *word = !*family                                ? first
		                   : second && string_equal(first, family) ? second + 1
		                                                           : NULL;
		if (word && !strings_contain(&words, word))
			strings_add(&words, word);
	}
	char *list = strings_join(&words, " ");
	strings_finish(&words);
	return list;
}

/* The family's name if the command is its first; otherwise NULL. */
static char *family_begun_by(const struct listed_command *listed)
{
	size_t length = strcspn(listed->command->name, " ");
	bool is_first = listed == commands ||
	                strncmp(listed[-1].command->name, listed->command->name, length + 1) != 0;
	return listed->command->name[length] && is_first ? first_word(listed->command) : NULL;
}

static char *choices_of(const struct option *option)
{
	return strings_join(&(struct strings){(char **)option->choices, option->choice_count}, " ");
}

/* Its first sentence, without what a shell's quoting or completion would take for its own. */
static char *gist_of(const char *help)
{
	const char *end = strstr(help, ". ");
	char *gist = string_copy_part(help, end ? (size_t)(end - help) : strlen(help));
	char *to = gist;
	for (const char *at = gist; *at; at++) {
		if (!strchr("'\\[]`$", *at) && (*at != '.' || at[1]))
			*to++ = *at;
	}
	*to = '\0';
	return gist;
}

void completions_for_bash(struct text *script)
{
	AUTO_FREE char *firsts = words_after("");
	text_printf(script,
	            "_framelab() {\n\tlocal now=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD-1]} "
	            "words=\n"
	            "\tcase \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n\t*' -- '*) ;;\n\t' ') words='%s --help "
	            "--version' ;;\n",
	            firsts);
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		AUTO_FREE char *family = family_begun_by(listed);
		AUTO_FREE char *seconds = family ? words_after(family) : NULL;
		if (family)
			text_printf(script, "\t'%s ') words='%s' ;;\n", family, seconds);
		text_printf(script, "\t'%s '*)\n\t\t[[ $now != -* ]] || words='--help",
		            listed->command->name);
		FOR_EACH_OPTION (option, listed->command)
			text_printf(script, " --%s", option->name);
		text_add(script, "'\n");
		FOR_EACH_OPTION (option, listed->command) {
			AUTO_FREE char *choices = choices_of(option);
			if (*choices)
				text_printf(script, "\t\t[[ $last != --%s ]] || words='%s'\n", option->name,
				            choices);
		}
		text_add(script, "\t\t;;\n");
	}
	text_add(script, "\tesac\n\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$now\")\n}\ncomplete "
	                 "-o default -F _framelab framelab\n");
}

void completions_for_zsh(struct text *script)
{
	AUTO_FREE char *firsts = words_after("");
	text_printf(script, "#compdef framelab\ncase \"${words[2,CURRENT-1]} \" in\n' ') compadd %s ;;\n",
	            firsts);
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		AUTO_FREE char *family = family_begun_by(listed);
		AUTO_FREE char *seconds = family ? words_after(family) : NULL;
		int depth = strchr(listed->command->name, ' ') ? 2 : 1;
		if (family)
			text_printf(script, "'%s ') compadd %s ;;\n", family, seconds);
		text_printf(script, "'%s '*)\n\tshift %d words\n\t(( CURRENT -= %d ))\n\t_arguments -S",
		            listed->command->name, depth, depth);
		FOR_EACH_OPTION (option, listed->command) {
			AUTO_FREE char *gist = gist_of(option->help);
			AUTO_FREE char *choices = choices_of(option);
			text_printf(script, " \\\n\t\t'*--%s[%s]", option->name, gist);
			if (option->value_name && !option->has_optional_value)
				text_printf(script, *choices ? ":value:(%s)" : ":value:_files", choices);
			text_add(script, "'");
		}
		text_add(script, " \\\n\t\t'*:file:_files'\n\t;;\n");
	}
	text_add(script, "esac\n");
}

void completions_for_fish(struct text *script)
{
	AUTO_FREE char *firsts = words_after("");
	text_add(script, "function __framelab_after\n\tstring match -qr -- \"^$argv[1]\" (string join ' ' -- "
	                 "(commandline -opc)[2..] '')\nend\n");
	text_printf(script, "complete -c framelab -f -n __fish_is_first_arg -a '%s'\n", firsts);
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		AUTO_FREE char *family = family_begun_by(listed);
		AUTO_FREE char *seconds = family ? words_after(family) : NULL;
		if (family)
			text_printf(script,
			            "complete -c framelab -f -n '__framelab_after \"%s \\$\"' -a '%s'\n",
			            family, seconds);
		FOR_EACH_OPTION (option, listed->command) {
			AUTO_FREE char *gist = gist_of(option->help);
			AUTO_FREE char *choices = choices_of(option);
			text_printf(script,
			            "complete -c framelab -n '__framelab_after \"%s \"' -l %s -d '%s'",
			            listed->command->name, option->name, gist);
			text_printf(script,
			            *choices                                            ? " -x -a '%s'\n"
			            : option->value_name && !option->has_optional_value ? " -r\n"
			                                                                : "\n",
			            choices);
		}
	}
}
