#include "cli/completions.h"

#include <string.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/help.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `option` */
#define FOR_EACH_OPTION(option, command)                                                                     \
	for (const struct option_group *group = (command)->groups; group->options; group++)                  \
		for (const struct option *option = group->options; option->name; option++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* What can be offered as an option's value. */
enum offer {
	OFFER_NO_VALUE, /* also where it is optional, as it then follows an equals sign */
	OFFER_NOTHING,
	OFFER_FILES,
	OFFER_CHOICE,
	OFFER_CHOICES /* with commas between */
};

static enum offer offer_for(const struct option *option)
{
	static const char *const paths[] = {"FILE", "DIR", "PATH", "PATH...", "REPORT", "PORT", "COMMAND"};
	const char *name = option->value_name;
	if (!name || option->has_optional_value)
		return OFFER_NO_VALUE;
	if (option->choice_count > 0)
		return string_equal(name, "LIST") || string_equal(name, "CODES") ? OFFER_CHOICES
		                                                                 : OFFER_CHOICE;
	return strings_contain(&(struct strings){.items = (char **)paths, .count = ARRAY_LENGTH(paths)}, name)
	               ? OFFER_FILES
	               : OFFER_NOTHING;
}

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
		const char *word = NULL;
		if (!*family)
			word = first;
		else if (second && string_equal(first, family))
			word = second + 1;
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
	return strings_join(
		&(struct strings){.items = (char **)option->choices, .count = option->choice_count}, " ");
}

/* "a b" for the operands "[a|b]"; NULL where they are no such choice. */
static char *operand_choices_of(const struct command *command)
{
	const char *operands = command->operands;
	if (*operands != '[' || !strchr(operands, '|'))
		return NULL;
	AUTO_FREE char *inner = string_copy_part(operands + 1, strcspn(operands + 1, "]"));
	return string_substitute(inner, "|", " ");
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

static void add_bash_command(struct text *script, const struct command *command)
{
	AUTO_FREE char *operands = operand_choices_of(command);
	text_printf(script, "\t'%s '*)\n", command->name);
	if (operands)
		text_printf(script, "\t\t[[ $last == -* ]] || words='%s'\n", operands);
	text_add(script, "\t\t[[ $now != -* ]] || words='--help");
	FOR_EACH_OPTION (option, command)
		text_printf(script, " --%s", option->name);
	text_add(script, "'\n");
	FOR_EACH_OPTION (option, command) {
		AUTO_FREE char *choices = choices_of(option);
		if (*choices)
			text_printf(
				script, "\t\t[[ $last != --%s ]] || words='%s'%s\n", option->name, choices,
				offer_for(option) == OFFER_CHOICES ? " before=${now%\"${now##*,}\"}" : "");
	}
	text_add(script, "\t\t;;\n");
}

void completions_for_bash(struct text *script)
{
	AUTO_FREE char *firsts = words_after("");
	text_printf(script,
	            "_framelab() {\n"
	            "\tlocal now=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD-1]} words= before=\n"
	            "\t# In --name=value, the equals sign is a word of its own.\n"
	            "\t[[ $last != = ]] || last=${COMP_WORDS[COMP_CWORD-2]}\n"
	            "\t[[ $now != = ]] || now=\n"
	            "\tcase \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n"
	            "\t*' -- '*) ;;\n"
	            "\t' ') words='%s --help --version' ;;\n",
	            firsts);
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		AUTO_FREE char *family = family_begun_by(listed);
		AUTO_FREE char *seconds = family ? words_after(family) : NULL;
		if (family)
			text_printf(script, "\t'%s ') words='%s' ;;\n", family, seconds);
		add_bash_command(script, listed->command);
	}
	text_add(
		script,
		"\tesac\n"
		"\tmapfile -t COMPREPLY < <(compgen -P \"$before\" -W \"$words\" -- \"${now#\"$before\"}\")\n"
		"}\n"
		"complete -o default -F _framelab framelab\n");
}

static void add_zsh_option(struct text *script, const struct option *option, const char *spelling)
{
	enum offer offer = offer_for(option);
	AUTO_FREE char *gist = gist_of(option->help);
	AUTO_FREE char *choices = choices_of(option);
	AUTO_FREE char *label = string_substitute(option->value_name ? option->value_name : "", ":", "\\:");
	text_printf(script, " \\\n\t\t'*%s[%s]", spelling, gist);
	if (offer != OFFER_NO_VALUE)
		text_printf(script, ":%s:", label);
	if (offer == OFFER_CHOICE || offer == OFFER_CHOICES)
		text_printf(script, offer == OFFER_CHOICE ? "(%s)" : "_sequence compadd - %s", choices);
	text_add(script, offer == OFFER_FILES ? "_files'" : "'");
}

static void add_zsh_command(struct text *script, const struct command *command)
{
	AUTO_FREE char *operands = operand_choices_of(command);
	int depth = strchr(command->name, ' ') ? 2 : 1;
	text_printf(script, "'%s '*)\n\tshift %d words\n\t(( CURRENT -= %d ))\n", command->name, depth,
	            depth);
	text_add(script, "\t_arguments -S '--help[Show an example and the options]'");
	FOR_EACH_OPTION (option, command) {
		AUTO_FREE char *name =
			string_format("--%s%s", option->name, offer_for(option) == OFFER_NO_VALUE ? "" : "=");
		add_zsh_option(script, option, name);
		if (option->letter)
			add_zsh_option(script, option, (char[]){'-', option->letter, '\0'});
	}
	if (operands)
		text_printf(script, " \\\n\t\t':choice:(%s)'", operands);
	else if (command->takes_target)
		text_add(script, " \\\n\t\t'(-)1:program:_command_names -e' '*::argument:_normal'");
	else if (*command->operands)
		text_add(script, " \\\n\t\t'*:file:_files'");
	text_add(script, "\n\t;;\n");
}

/* Each command with its summary, and among the first words each family with its commands. */
static void add_zsh_names(struct text *script, const char *family)
{
	text_printf(script, "'%s ')\n\tnames=(\n", family ? family : "");
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		const struct command *command = listed->command;
		AUTO_FREE char *begun = family ? NULL : family_begun_by(listed);
		AUTO_FREE char *gist = begun ? words_after(begun) : gist_of(command->summary);
		const char *name = begun;
		if (family && command_is_in_family(command, family))
			name = command->name + strlen(family) + 1;
		else if (!family && !strchr(command->name, ' '))
			name = command->name;
		if (name)
			text_printf(script, "\t\t'%s:%s'\n", name, gist);
	}
	text_printf(script,
	            "\t)\n\t[[ $PREFIX != -* ]] || names=(--help%s)\n\t_describe command names\n\t;;\n",
	            family ? "" : " --version");
}

void completions_for_zsh(struct text *script)
{
	text_add(script, "#compdef framelab\nlocal -a names\ncase \"${words[2,CURRENT-1]} \" in\n");
	add_zsh_names(script, NULL);
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		AUTO_FREE char *family = family_begun_by(listed);
		if (family)
			add_zsh_names(script, family);
		add_zsh_command(script, listed->command);
	}
	text_add(script, "esac\n");
}

static void add_fish_command(struct text *script, const struct command *command)
{
	AUTO_FREE char *start =
		string_format("complete -c framelab -n '__framelab_after \"%s \"'", command->name);
	AUTO_FREE char *operands = operand_choices_of(command);
	text_printf(script, "%s -l help -d 'Show an example and the options'\n", start);
	if (operands)
		text_printf(script, "%s -f -a '%s'\n", start, operands);
	FOR_EACH_OPTION (option, command) {
		static const char *const endings[] = {
			[OFFER_NO_VALUE] = "\n",
			[OFFER_NOTHING] = " -x\n",
			[OFFER_FILES] = " -r -F\n",
			[OFFER_CHOICE] = " -x -a '%s'\n",
			[OFFER_CHOICES] = " -x -a '(__framelab_list %s)'\n",
		};
		AUTO_FREE char *gist = gist_of(option->help);
		AUTO_FREE char *choices = choices_of(option);
		text_printf(script, "%s -l %s -d '%s'", start, option->name, gist);
		if (option->letter)
			text_printf(script, " -s %c", option->letter);
		text_printf(script, endings[offer_for(option)], choices);
	}
}

void completions_for_fish(struct text *script)
{
	AUTO_FREE char *firsts = words_after("");
	text_add(script,
	         "function __framelab_after\n"
	         "\tstring match -qr -- \"^$argv[1]\" (string join ' ' -- (commandline -opc)[2..] '')\n"
	         "end\n"
	         "function __framelab_list\n"
	         "\tset -l before (commandline -ct | string replace -ra -- '^--[^=]*=|[^,]*$' '')\n"
	         "\tprintf '%s\\n' \"$before\"$argv\n"
	         "end\n");
	text_printf(script, "complete -c framelab -f -n __fish_is_first_arg -a '%s'\n", firsts);
	text_add(script, "complete -c framelab -n '__framelab_after \"\\$\"' -l help -l version\n");
	for (const struct listed_command *listed = commands; listed->command; listed++) {
		AUTO_FREE char *family = family_begun_by(listed);
		AUTO_FREE char *seconds = family ? words_after(family) : NULL;
		if (family)
			text_printf(script,
			            "complete -c framelab -f -n '__framelab_after \"%s \\$\"' -a '%s'\n",
			            family, seconds);
		add_fish_command(script, listed->command);
	}
}
